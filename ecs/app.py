"""The app: a world, the systems that change it, and the loop that runs them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..kernels import Kernel, load_kernels
from .clock import Clock, Frame
from .events import Batch, Event
from .fields.component import Component
from .redefinition import redefines
from .schedule import TICK, Schedule, Stage, System, name_of
from .snapshot import Snapshot, capture, restore
from .world import World

S = TypeVar("S", bound=System)
C = TypeVar("C", bound=type[Component])
H = TypeVar("H", bound=Callable[[Any], object])

_RENDER = (Stage.RENDER,)
_MAX_THREADS = 256


class Plugin:
    """A bundle of components, resources and systems."""

    def build(self, app: App) -> None:
        """Add them to the app."""
        raise NotImplementedError


class App:
    """Runs a world at a fixed timestep."""

    def __init__(self, *plugins: Plugin, threads: int = 1) -> None:
        self.world = World()
        """The world that it runs."""
        self.threads = threads
        self.frame = Frame(0, 1.0, 0.0, self.world)
        """What the last call of `advance` did."""
        self._schedule = Schedule(self.world)
        self._clock = Clock()
        self.plugins: dict[type[Plugin], Plugin] = {}
        """The plugins that have been added, by class."""
        self.components: dict[str, type[Component]] = {}
        """The components that a level may use, by key."""
        self._handlers: list[tuple[type[Event], Callable[[Any], object]]] = []
        self._kernels: list[tuple[tuple[Kernel[..., Any], ...], Callable[[World], object] | None]] = []
        self.on_prepare: list[Callable[[World], object]] = []
        """Functions of the world that `prepare` calls. They fill caches, and change no state."""
        self._prepared = False
        self._unfinished: int | None = None  # the tick that has begun and not ended
        self._ticks_run = 0
        self._frame_events: dict[type[Event], list[Batch]] = {}  # which no frame has handed out yet
        self.before_tick: list[Callable[[App], object]] = []
        """Functions of the app to call before each tick."""
        self.after_tick: list[Callable[[App], object]] = []
        """Functions of the app to call after each tick. They see the finished state, and do not change it."""
        self.add_system(Stage.EVENTS, self._publish_events)
        for plugin in plugins:
            self.add_plugin(plugin)

    def __repr__(self) -> str:
        first = next((kind.__name__ for kind in self.plugins), "no plugin")
        return f"<App with {first}: {self.world!r}>"

    @property
    def threads(self) -> int:
        """How many threads share a tick's work. Results do not depend on it."""
        return self._threads

    @threads.setter
    def threads(self, count: int) -> None:
        if type(count) is not int or not 1 <= count <= _MAX_THREADS:
            raise ValueError(f"threads must be a whole number from 1 to {_MAX_THREADS}, not {count!r}")
        self._threads = count

    def add_plugin(self, plugin: Plugin) -> None:
        """Build a plugin, unless the app has one of its class."""
        if not isinstance(plugin, Plugin):
            raise TypeError(f"{plugin!r} is not an instance of a subclass of Plugin")
        if type(plugin) not in self.plugins:
            self.plugins[type(plugin)] = plugin
            plugin.build(self)
            self.world._plugin_resources.update(self.world.storage.resources)

    def register(self, kind: C) -> C:
        """Let levels use a component, under its name in snake_case. It also works as a class decorator.

        A game's component takes that name from a library's, whichever is registered first.
        """
        holder = self.components.get(self.world.storage._claim_name(kind).ecs_level_key)
        if holder is None or holder.ecs_key != holder.ecs_level_key:
            self.components[kind.ecs_level_key] = kind
        return kind

    def add_system(
        self,
        stage: Stage,
        system: System,
        *,
        before: System | str | None = None,
        after: System | str | None = None,
        when: type[Component] | Iterable[type[Component]] = (),
        last: bool = False,
    ) -> None:
        """Run `system(world)` in a stage, after those added earlier or next to a given one.

        With `when`, it is skipped while no entity has any of those components. With `last`, it runs after
        every system of the stage that is not also marked so. A function that the stage already has,
        or a new definition of it, takes the old one's place.
        """
        self._schedule.add(stage, system, before, after, (when,) if isinstance(when, type) else when, last)

    def system(self, stage: Stage, **options: Any) -> Callable[[S], S]:
        """`add_system` as a decorator."""

        def add(system: S) -> S:
            self.add_system(stage, system, **options)
            return system

        return add

    def systems(self, stage: Stage) -> list[str]:
        """The names of a stage's systems, in order."""
        return self._schedule.names(stage)

    def functions(self) -> list[Callable[[Any], object]]:
        """All that a tick calls: the systems in order, and then the handlers of events."""
        return [*self._schedule.systems(TICK), *(handler for _, handler in self._handlers)]

    def replace_system(self, old: System | str, new: System) -> None:
        """Run `new` in the place of a system, which is given as the function or by its name.

        The place keeps its name.
        """
        self._schedule.replace(old, new)

    def remove_system(self, system: System | str) -> None:
        """Remove a system, which is given as the function or by its name."""
        self._schedule.replace(system, None)

    def on(self, kind: type[Event]) -> Callable[[H], H]:
        """A decorator: call the function with each event of this kind, as `Stage.EVENTS` begins."""
        if not (isinstance(kind, type) and issubclass(kind, Event)):
            raise TypeError(f"{kind!r} is not a subclass of Event")

        def add(handler: H) -> H:
            for place, (known, old) in enumerate(self._handlers):
                if known is kind and redefines(handler, old):
                    self._handlers[place] = kind, handler
                    return handler
            self._handlers.append((kind, handler))
            return handler

        return add

    def tick(self, count: int = 1) -> None:
        """Run whole ticks.

        If a system or a handler raises, or Ctrl-C is pressed, that tick is finished, and then this raises.
        """
        self._refuse_within_tick("tick")
        if count < 0:
            raise ValueError(f"cannot run {count} ticks; restore a snapshot to go back")
        if count and not self._prepared:
            self.prepare(everything=False)
        failures = self._schedule.failures
        deferred = failures.defer_interrupts()
        try:
            for _ in range(count):
                self._tick()
                if failures:
                    break
        except BaseException as error:
            if self._unfinished is not None:
                self.world._abandon_tick()
                error.add_note("The tick is half done: restore a snapshot, or rewind, to go on.")
            failures.insert(0, error)
        finally:
            if deferred:
                failures.allow_interrupts()
        if failures:
            raise failures.take()

    def _tick(self) -> None:
        world = self.world
        for observer in self.before_tick:
            observer(self)
        self._unfinished = world._tick
        world._begin_tick()
        self._schedule.run(TICK)
        world._end_tick()
        self._unfinished = None
        self._ticks_run += 1
        for observer in self.after_tick:
            try:
                observer(self)
            except BaseException as error:
                self._schedule.failures.hold(error, f"Raised after tick {world.tick - 1}.")

    def advance(self, seconds: float, *, max_catch_up: float = 0.25) -> Frame:
        """Run the ticks that fall within one frame of your own loop, and then `Stage.RENDER`.

        Time beyond `max_catch_up` seconds is dropped, so that one slow frame cannot make the next slower.
        If a tick raises, the next frame gets this one's events and the ticks that were left.
        """
        self._refuse_within_tick("advance")
        frame = self._clock.frame(self.world, seconds, max_catch_up)
        queue = self.world.storage.event_queue
        queue.of_frame = frame._events = self._frame_events
        for done in range(frame.ticks):
            before = self._ticks_run
            try:
                self.tick()
            except BaseException:
                self._clock.put_back(frame.ticks - done - (self._ticks_run - before))
                raise
            finally:
                for kind, batches in queue.published.items() if self._ticks_run != before else ():
                    frame._events.setdefault(kind, []).extend(batches)
        self._frame_events = {}
        return self.present(frame)

    def present(self, frame: Frame) -> Frame:
        """Make this the app's `frame`, and run `Stage.RENDER`: for a loop that runs the ticks itself."""
        self._refuse_within_tick("present a frame")
        self.frame = frame
        self._schedule.run(_RENDER)
        if self._schedule.failures:
            raise self._schedule.failures.take()
        return frame

    def snapshot(self) -> Snapshot:
        """A copy of the whole state, for `restore`."""
        self._refuse_within_tick("take a snapshot")
        return capture(self.world)

    def restore(self, snapshot: Snapshot) -> None:
        """Return to a snapshot, which may come from another app with the same plugins."""
        if self.world.storage.deferring:
            self._refuse_within_tick("restore a snapshot")
        restore(self.world, snapshot)
        self._unfinished = None

    @property
    def halted(self) -> bool:
        """Whether a tick was stopped inside the engine, so that only a restore lets the app go on."""
        return self._unfinished is not None and not self.world.storage.deferring

    def hash(self) -> str:
        """A hash of the whole state, but for what is cosmetic."""
        return self.snapshot().hash

    def prepare(self, *, everything: bool = True) -> None:
        """Load or compile the kernels and pack the colliders now, so that no frame has to wait.

        Without `everything`, only the kernels that this world's ticks need as it stands, which the first
        tick loads otherwise.
        """
        needed = [ks for ks, need in self._kernels if everything or need is None or need(self.world)]
        load_kernels(kernel for kernels in needed for kernel in kernels)
        for preparation in self.on_prepare:
            preparation(self.world)
        self._prepared = True

    @contextmanager
    def profile(self) -> Iterator[dict[str, float]]:
        """Within the block, add up the seconds that each system takes, by name."""
        schedule = self._schedule
        outer, schedule.timings = schedule.timings, {}
        schedule.replan()
        try:
            yield schedule.timings
        finally:
            schedule.timings = outer
            schedule.replan()

    def use_kernels(
        self, *kernels: Kernel[..., Any], when: type[Component] | Callable[[World], object] | None = None
    ) -> None:
        """Tell `prepare` of kernels, and of the component or the condition that calls for them."""
        need = (lambda world: world.storage.has_any(when)) if isinstance(when, type) else when  # type: ignore[arg-type]
        self._kernels.append((kernels, need))

    def run_stages(self, stages: tuple[Stage, ...]) -> None:
        """From inside a system, run the systems of these stages once more, as `rk4` runs the force pass."""
        self._schedule.run(stages)

    def _publish_events(self, world: World) -> None:
        world.storage.event_queue.publish()
        for kind, handler in self._handlers:
            if kind in world.storage.event_queue.published:
                for event in world.events(kind):
                    try:
                        handler(event)
                    except BaseException as error:
                        where = f"the handler {name_of(handler)!r} of {kind.__name__}"
                        self._schedule.failures.hold(error, f"Raised in {where}, in tick {world.tick}.")

    def _refuse_within_tick(self, action: str) -> None:
        if self.world.storage.deferring:
            raise RuntimeError(f"cannot {action} from inside a system: do it between ticks")
        if self._unfinished is not None:
            raise RuntimeError(
                f"cannot {action}: tick {self._unfinished} was stopped inside the engine, and is half done. "
                "Go back with app.restore(snapshot) or Rewind.rewind(), or make a new App"
            )

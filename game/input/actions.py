"""Input: named actions, which `Controls` queues outside the simulation and `Input` shows inside it."""

from __future__ import annotations

import numbers
import sys
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from ...ecs import App, Plugin, Resource, Stage, World
from ...levels.yaml.typed import as_one_of
from .players import checked_player, owner, qualified

if TYPE_CHECKING:
    from .script import InputScript

Actions = dict[str, float]
"""The actions that are not 0. Snapshots share these dicts, so one is never changed once it is made."""

STANDARD_ACTIONS = ("move_x", "move_y", "turn", "jump", "brake", "view_yaw")
"""Those of the bundled players. A script may spell them in capitals, and so may a game."""


@lru_cache(maxsize=256)
def _standard(action: str) -> str:
    player, bare = owner(action)
    return qualified(player, as_one_of(bare, STANDARD_ACTIONS))


class Input(Resource):
    """The actions as this tick sees them. An action is a number: 0 when idle, and 1 for a held button.

    Each method reads the first player's, unless it is told another `player`.
    """

    def __init__(self) -> None:
        super().__init__()
        self._now: Actions = {}
        self._before: Actions = {}
        self._asked: set[str] = set()  # only to warn of scripted actions that nothing reads

    def __getitem__(self, action: str) -> float:
        """An action's value in this tick."""
        self._asked.add(standard := _standard(action))
        return self._now.get(action) or self._now.get(standard, 0.0)

    def value(self, action: str, player: int = 1) -> float:
        """A player's action in this tick."""
        return self[qualified(player, action)]

    def all_of(self, player: int) -> dict[str, float]:
        """All that a player's input is in this tick: the actions that are not 0. See `Controls.assign`."""
        return _share(self._now, checked_player(player))

    def _was_held(self, action: str) -> bool:
        return action in self._before or _standard(action) in self._before

    def held(self, action: str, player: int = 1) -> bool:
        """Whether it is not 0."""
        return self.value(action, player) != 0.0

    def pressed(self, action: str, player: int = 1) -> bool:
        """Whether it left 0 in this tick."""
        return self.held(action, player) and not self._was_held(qualified(player, action))

    def released(self, action: str, player: int = 1) -> bool:
        """Whether it came back to 0 in this tick."""
        return not self.held(action, player) and self._was_held(qualified(player, action))

    def __repr__(self) -> str:
        return f"Input({self._now})"

    def ecs_save(self) -> dict[str, Any]:
        return {"now": self._now, "before": self._before}

    def ecs_load(self, data: dict[str, Any], world: World) -> None:
        self._now, self._before = (
            {name: checked_value(name, value) for name, value in data.get(key, {}).items()}
            for key in ("now", "before")
        )

    @classmethod
    def ecs_blank(cls) -> Input:
        return cls()


def checked_value(action: object, value: Any) -> float:
    if not isinstance(action, str) or not action:
        raise ValueError(f"an action is named by text, not by {action!r}")
    if not isinstance(value, numbers.Real) or not abs(cast(float, value)) <= sys.float_info.max:
        raise ValueError(f"the action {action!r} must be a finite number, not {value!r}")
    return float(value)


def _share(actions: Mapping[str, float], player: int) -> dict[str, float]:
    return {owner(name)[1]: value for name, value in actions.items() if value and owner(name)[0] == player}


def actions_of(world: World) -> Actions:
    return world.resource(Input)._now if world.has_resource(Input) else {}


class Tracks:
    """For each action, the ticks at which it changes and the values that it takes."""

    def __init__(self) -> None:
        self.changes: dict[str, tuple[list[int], list[float]]] = {}

    def put(self, action: str, tick: int, value: float) -> None:
        ticks, values = self.changes.setdefault(action, ([], []))
        place = slice(bisect_left(ticks, tick), bisect_right(ticks, tick))
        ticks[place], values[place] = [tick], [value]

    def at(self, tick: int) -> dict[str, float]:
        """The value in this tick of every action that has had one by then."""
        return {
            action: values[place - 1]
            for action, (ticks, values) in self.changes.items()
            if (place := bisect_right(ticks, tick))
        }

    def changes_in(self, action: str, tick: int) -> bool:
        ticks = self.changes[action][0] if action in self.changes else ()
        return bisect_left(ticks, tick) != bisect_right(ticks, tick)

    def cut(self, tick: int) -> None:
        """Forget the changes from this tick on."""
        for ticks, values in self.changes.values():
            place = bisect_left(ticks, tick)
            del ticks[place:], values[place:]


class Controls:
    """Feeds an app's `Input`. Get one with `Controls.of(app)`.

    It is outside the simulation, as a keyboard is: a restore changes neither what is held nor what is
    scheduled. Ticks count from 0, so what is scheduled for tick n acts when `world.tick` is n.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._scheduled = Tracks()
        self._live: dict[str, deque[float]] = {}  # what the last tick saw, and then what waits for a tick
        self._playback: Callable[[int], Mapping[str, float]] | None = None  # overrules all
        self._assigned: dict[int, Actions] = {}  # by player; overrules what is live or scheduled

    @classmethod
    def of(cls, app: App) -> Controls:
        """The app's controls. It gains `InputPlugin` if it lacks it."""
        app.add_plugin(InputPlugin())
        return app.world.storage.scratch(cls)

    def set(self, action: str, value: float = 1.0, *, tick: int | None = None, player: int = 1) -> None:
        """Give an action a value until it is set again: from the next tick on, or from a given one.

        A tick takes one press or one release of each action, and the rest wait their turn. So a tap that
        is shorter than a tick is still seen, and seen once. Live and scheduled changes mix: the latest holds.
        """
        value = checked_value(action, value)
        action = qualified(checked_player(player), action)
        if tick is not None:
            if not isinstance(tick, numbers.Integral) or tick < 0:
                raise ValueError(f"tick must be a whole number, at least 0, not {tick!r}")
            self._scheduled.put(action, int(tick), value)
            return
        held = {} if owner(action)[0] in self._assigned else actions_of(self._world)
        queue = self._live.setdefault(action, deque([held.get(action, 0.0)]))
        if len(queue) > 1 and bool(queue[-1]) == bool(value):
            queue.pop()  # a stick has moved further: only its latest value counts
        if value != queue[-1]:
            queue.append(value)

    def tap(self, action: str, *, tick: int | None = None, player: int = 1) -> None:
        """Press an action for one tick."""
        self.set(action, 1.0, tick=tick, player=player)
        self.set(action, 0.0, tick=None if tick is None else tick + 1, player=player)

    def play(self, script: InputScript) -> None:
        """Schedule a script, whose seconds are counted at the present tick rate."""
        for action, tick, value in script._changes(self._world.settings.tick_rate):
            self._scheduled.put(action, tick, value)

    def assign(self, player: int, actions: Mapping[str, float] | None) -> None:
        """Make a player's whole input exactly this in every tick from now on, or with None stop doing so.

        Nothing waits in a queue, so a tick that is run again can be given other input, as rollback needs.
        What is `set` or scheduled for that player meanwhile reaches only `poll`.
        """
        if actions is None:
            for name in self._assigned.pop(checked_player(player), ()):
                self._live.setdefault(name, deque([0.0]))
        else:
            player = checked_player(player)
            values = {name: checked_value(name, value) for name, value in actions.items()}
            if foreign := [name for name in values if owner(name)[0] != 1]:
                raise ValueError(f"give a player's actions by their bare names, not as {foreign[0]!r}")
            self._assigned[player] = {qualified(player, name): values[name] for name in sorted(values)}

    def poll(self, player: int = 1) -> dict[str, float]:
        """Take one tick's worth of what was `set` or scheduled for a player whose input is assigned."""
        player = checked_player(player)
        return _share(self._take({}, lambda name: owner(name)[0] == player), player)

    def flush(self) -> None:
        """Drop the presses that wait, as after a pause. What is held stays held."""
        self._live = {action: deque([queue[-1]]) for action, queue in self._live.items()}

    def _next(self, held: Actions) -> Mapping[str, float]:
        if self._playback is not None:
            return self._playback(self._world.tick)
        if not self._assigned:
            return self._take(held, None)
        values = self._take(held, lambda name: owner(name)[0] not in self._assigned)
        for actions in self._assigned.values():
            values |= actions
        return dict(sorted(values.items()))

    def _take(self, held: Actions, wanted: Callable[[str], bool] | None) -> Actions:
        values = held | self._scheduled.at(self._world.tick)
        if wanted:
            values = {name: value for name, value in values.items() if wanted(name)}
        for action, queue in list(self._live.items()):
            if wanted and not wanted(action):
                continue
            if self._scheduled.changes_in(action, self._world.tick):
                if len(queue) == 1:
                    del self._live[action]
                    continue
                self.set(action, values[action])  # after the live presses that still wait
            if len(queue) > 1:
                queue.popleft()
            values[action] = queue[0]
        return values


def read_input(world: World) -> None:
    state = world.resource(Input)
    values = world.storage.scratch(Controls)._next(state._now)
    if values or state._now or state._before:
        state._before, state._now = state._now, {name: value for name, value in values.items() if value}


class InputPlugin(Plugin):
    """Adds the `Input` resource, and the system that fills it as each tick begins."""

    def build(self, app: App) -> None:
        if not app.world.has_resource(Input):
            app.world.add_resource(Input())
        first = next(iter(app.systems(Stage.INPUT)), None)
        app.add_system(Stage.INPUT, read_input, before=first)

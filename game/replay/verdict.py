"""What checking a replay found."""

from __future__ import annotations

from dataclasses import dataclass

from .differences import Difference

_MAX_SHOWN = 6  # fields in a report; the rest follow from them


@dataclass(frozen=True)
class Divergence:
    """Where two runs part."""

    tick: int
    """The first tick that is known to end in different states."""
    seen_at: int | None
    """The tick that `differences` describe: the same, or the next at which a file has a keyframe."""
    differences: tuple[Difference, ...]
    """Likely causes first."""

    @property
    def entity(self) -> str | None:
        """The entity that differs, if known."""
        return next((each.entity for each in self.differences if each.entity is not None), None)

    @property
    def field(self) -> str | None:
        """The field that differs, if known."""
        return next((each.field for each in self.differences if each.entity == self.entity), None)

    def describe(self, sides: str) -> str:
        """A report in words. `sides` names the two runs."""
        if not self.differences:
            return f"  no keyframe from tick {self.tick} on shows a field that differs"
        when = "in that tick" if self.seen_at == self.tick else f"at the next keyframe, tick {self.seen_at}"
        lines = [f"  {when} ({sides}):", *(f"    {each}" for each in self.differences[:_MAX_SHOWN])]
        if len(self.differences) > _MAX_SHOWN:
            lines.append(f"    and {len(self.differences) - _MAX_SHOWN} more fields")
        return "\n".join(lines)


@dataclass(frozen=True)
class ReplayDrift:
    """The farthest that any entity lay from its recorded position, over all the keyframes."""

    distance: float = 0.0
    """The largest distance between a played and a recorded position, in m."""
    entity: str | None = None
    """The entity that strayed that far."""
    tick: int | None = None
    """When it did."""

    def __str__(self) -> str:
        if self.entity is None:
            return "no position drifts"
        return f"it drifts by up to {self.distance:.3g} m ({self.entity}, at tick {self.tick})"


@dataclass(frozen=True)
class Verdict:
    """The result of simulating a replay again. It is true if the run was the recorded one."""

    name: str
    """Of the replay."""
    tick: int
    """The tick at which playing ended."""
    time: float
    """The simulated time then, in s."""
    hash: str
    """Of the state then."""
    outcome: str | None
    """How the played game stood: won, lost or None."""
    recorded_outcome: str | None
    """How the recorded game stood."""
    divergence: Divergence | None
    """The first difference from the recording, if any."""
    drift: ReplayDrift
    """How far positions strayed from the recorded ones."""
    exact: bool
    """Whether every tick's hash was compared and equal. Otherwise only the keyframes could be compared."""
    notes: tuple[str, ...]
    """What the user should know, such as that the physics version differs."""
    ms_per_tick: float
    """The time that playing took for each tick."""

    def __bool__(self) -> bool:
        """Whether the replay passed."""
        return self.divergence is None

    def __str__(self) -> str:
        outcome = f", {self.outcome}" if self.outcome else ""
        if self.divergence is None:
            how = "bit for bit" if self.exact else "at its keyframes"
            end = f"tick {self.tick} ({self.time:g} s){outcome}"
            return f"{self.name}: verified {how} to {end}; hash {self.hash}"
        lines = [
            f"{self.name}: diverged at tick {self.divergence.tick}",
            self.divergence.describe("recorded against now"),
            f"  {self.drift}",
        ]
        if self.outcome or self.recorded_outcome:
            was, now = (result or "undecided" for result in (self.recorded_outcome, self.outcome))
            lines.append(
                f"  the game is {now}, as it was" if was == now else f"  the game was {was}, and is {now}"
            )
        return "\n".join(lines)

    def __repr__(self) -> str:
        return "\n".join([str(self), *(f"  note: {note}" for note in self.notes)])

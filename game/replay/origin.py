"""What a file says about the program that wrote it. It is only ever shown, and never acted on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...ecs import App
from ...systems.state.version import PHYSICS_VERSION

if TYPE_CHECKING:
    from ...levels import Level


@dataclass(frozen=True)
class Origin:
    physics: int
    plugins: list[str]
    name: str
    text: str
    """The level's source."""
    overrides: list[str]

    @classmethod
    def of(cls, app: App, level: Level | None) -> Origin:
        if level is None:
            return cls(PHYSICS_VERSION, _own_plugins(app), "", "", [])
        overrides = [f"{key}={value}" for key, value in level.overrides.items()]
        return cls(PHYSICS_VERSION, _own_plugins(app), level.name, level.text, overrides)

    @classmethod
    def read(cls, data: dict[str, Any]) -> Origin:
        plugins, overrides = ([printable(each) for each in data[key]] for key in ("plugins", "overrides"))
        return cls(int(data["physics"]), plugins, printable(data["name"]), str(data["text"]), overrides)

    def notes(self, app: App) -> list[str]:
        """Why this app might not do what the one that wrote the file did."""
        notes = []
        if self.physics != PHYSICS_VERSION:
            age = "an older" if self.physics < PHYSICS_VERSION else "a newer"
            notes.append(
                f"it comes from {age} physics version ({self.physics}; this is {PHYSICS_VERSION}), "
                "so results may drift"
            )
        if missing := [name for name in self.plugins if name not in _own_plugins(app)]:
            notes.append(f"it was made with plugins that are not loaded now: {', '.join(missing)}")
        return notes


def _own_plugins(app: App) -> list[str]:
    return [kind.__name__ for kind in app.plugins if not kind.__module__.startswith("polhode.")]


def printable(text: object) -> str:
    """Text from a file, without the codes that would steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))

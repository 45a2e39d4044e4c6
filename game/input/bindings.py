"""The actions that a game declares, the keys and buttons that give them, and players' changes to those."""

from __future__ import annotations

import json
import os
import re
import string
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Literal

from platformdirs import user_config_path

from ...ecs import Component, InvalidValueError, field
from ...levels.yaml.problems import describe, suggest
from ..support.files import write_file
from .players import owner, qualified

Device = Literal["keys", "pad"]
Sources = dict[str, int]
"""The names of keys, or of buttons and sticks, each with the sign that it gives its action."""


def _run(first: int, names: Iterable[str]) -> dict[str, int]:
    return {name: code for code, name in enumerate(names, first)}


def _words(text: str) -> list[str]:
    return text.split()


KEYS = {  # USB's scancodes, by the names that a US keyboard has there
    **_run(4, string.ascii_uppercase + "1234567890"),
    **_run(40, ["Enter"]),
    **_run(42, _words("Backspace Tab Space Minus Equals LeftBracket RightBracket Backslash")),
    **_run(51, _words("Semicolon Quote Grave Comma Period Slash CapsLock")),
    **_run(73, _words("Insert Home PageUp Delete End PageDown Right Left Down Up")),
    **_run(84, _words("NumSlash NumStar NumMinus NumPlus NumEnter")),
    **_run(89, [*(f"Num{digit}" for digit in "1234567890"), "NumPeriod"]),
    **_run(224, _words("LCtrl LShift LAlt LMeta RCtrl RShift RAlt RMeta")),
}
# SDL's numbers. Back and Start are missing, so that a player can always reach the menu.
BUTTONS = _run(0, "ABXY") | _run(7, _words("LStick RStick LShoulder RShoulder Up Down Left Right"))
AXES = _run(0, _words("LeftX LeftY RightX RightY LTrigger RTrigger"))
STICKS = tuple(AXES)[:4]  # these go both ways
_NAMES: dict[Device, dict[str, str]] = {
    "keys": {name.casefold(): name for name in KEYS},
    "pad": {name.casefold(): name for name in BUTTONS | AXES},
}


def _parsed(text: str, device: Device) -> Sources:
    sources: Sources = {}
    for word in text.replace(",", " ").split():
        bare = word.removeprefix("-")
        if bare.casefold() not in _NAMES[device]:
            kind = "key" if device == "keys" else "button or stick"
            raise ValueError(f"there is no {kind} {describe(bare)}; {suggest(bare, _NAMES[device].values())}")
        sources[_NAMES[device][bare.casefold()]] = 1 if bare == word else -1
    return sources


class Action(Component, cosmetic=True):
    """Declares an action and its default bindings, which players may change. It replaces one of its name."""

    ecs_key: ClassVar = "polhode.action"

    name: str = field(doc="As systems ask `Input` for it.")
    label: str = field("", doc="What players see; by default, its name.")
    keys: tuple[str, ...] = field(
        (), doc='For each player, keys with spaces between them. In "D -A", A gives −1.'
    )
    pad: str = field("", doc='Buttons and sticks of each player\'s own gamepad, as in "X RTrigger".')

    def validate(self) -> None:
        if not self.name or owner(self.name)[0] != 1:
            raise InvalidValueError("must be the bare name of an action, such as fire", "Action", "name")
        given: list[tuple[Device, str]] = [("pad", self.pad)]
        for keys in self.keys:
            given.append(("keys", keys))
        for device, text in given:
            try:
                _parsed(text, device)
            except ValueError as error:
                raise InvalidValueError(str(error), "Action", device) from None


_STANDARD = (
    ("move_y", "Forward / Back", ("W -S", "Up -Down"), "LeftY Up -Down"),
    ("move_x", "Right / Left", ("D -A", "Right -Left"), "LeftX Right -Left"),
    ("turn", "Turn right / Turn left", ("E -Q", "Num3 -Num1"), "RShoulder -LShoulder"),
    ("jump", "Jump", ("Space", "Slash RCtrl"), "A RTrigger"),
    ("brake", "Brake", ("LShift", "RShift"), "B"),
    ("rewind", "Rewind", ("Z Backspace",), "X LTrigger"),
    ("look_x", "Look right / Look left", ("L -J",), "RightX"),
    ("look_y", "Look up / Look down", ("I -K",), "RightY"),
)
WINDOW_ACTIONS = ("rewind", "look_x", "look_y")
"""Those that steer time and the camera, and do not reach the simulation."""


def saved_at(game: str) -> Path:
    folder = Path(os.environ.get("POLHODE_CONFIG") or user_config_path("polhode", appauthor=False))
    return folder / "bindings" / (re.sub(r"[^\w-]", "_", game)[:100] + ".json")


class Bindings:
    """For each player and action, what gives it. A key does one thing, and so does a button of one pad."""

    def __init__(self, declared: Iterable[Action] = (), players: int = 1) -> None:
        self.players = players
        self.labels: dict[str, str] = {}
        self.table: dict[tuple[int, str, Device], Sources] = {}
        own = [(action.name, action.label, action.keys, action.pad) for action in declared]
        for name, label, keys, pad in (*_STANDARD, *own):
            self.labels[name] = label or self.labels.get(name) or name.replace("_", " ").capitalize()
            for player in range(1, players + 1):
                # The keys of players who are not there are the first one's too.
                texts = [*keys[player - 1 : player], *(keys[players:] if player == 1 else ())]
                self._put(player, name, "keys", _parsed(" ".join(texts), "keys"))
                self._put(player, name, "pad", _parsed(pad, "pad"))
        self._defaults = dict(self.table)

    def bound_to(self, device: Device, source: str, player: int = 1) -> tuple[int, str, int] | None:
        """The player, action and sign. For a gamepad, `player` says whose it is."""
        for (whose, action, kind), sources in self.table.items():
            if kind == device and source in sources and (device == "keys" or whose == player):
                return whose, action, sources[source]
        return None

    def is_axis(self, action: str) -> bool:
        bound = [sources for (_, name, _), sources in self._defaults.items() if name == action]
        return " / " in self.labels[action] or any(-1 in sources.values() for sources in bound)

    def rebind(self, player: int, action: str, sign: int, device: Device, source: str, way: int = 1) -> None:
        """Let `source`, pushed the given `way`, alone on its device give this side of an action."""
        old = self.table[player, action, device]
        kept = {name: side for name, side in old.items() if side != sign and name not in STICKS}
        self._put(player, action, device, kept | {source: sign * way})

    def stand_in(self, key: str) -> str:
        """The key that now does what this one does by default, for hints that name it."""
        if key == "Shift" and self.stand_in("LShift") != "LShift":
            return self.stand_in("LShift")
        for place, sources in self._defaults.items():
            now = self.table[place]
            if place[2] == "keys" and key in sources and now.get(key) != sources[key]:
                return next((name for name, sign in now.items() if sign == sources[key]), "–")
        return key

    def reset(self) -> None:
        self.table = dict(self._defaults)

    def save(self, path: Path) -> None:
        """Only what differs from the defaults is kept, so that a game's later defaults reach the player."""
        saved: dict[str, dict[str, str]] = {}
        for (player, action, device), sources in self.table.items():
            if sources != self._defaults[player, action, device]:
                words = ("-" * (sign < 0) + name for name, sign in sources.items())
                saved.setdefault(qualified(player, action), {})[device] = " ".join(words)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, json.dumps(saved, indent=2) + "\n")

    def load(self, path: Path) -> None:
        """Raises ValueError, and changes nothing, if the file is damaged."""
        if not path.exists():
            return
        try:
            changes = [
                (*owner(name), device, _parsed(text, device))
                for name, devices in json.loads(path.read_bytes()).items()
                for device, text in devices.items()
            ]
        except (ValueError, AttributeError, KeyError, OSError) as error:
            raise ValueError(f"{path} holds no bindings: {error}") from None
        for player, action, device, sources in changes:
            if (player, action, device) in self.table:
                self._put(player, action, device, sources)

    def _put(self, player: int, action: str, device: Device, sources: Sources) -> None:
        for place, others in self.table.items():
            if place[2] == device and (device == "keys" or place[0] == player):
                self.table[place] = {name: sign for name, sign in others.items() if name not in sources}
        self.table[player, action, device] = sources

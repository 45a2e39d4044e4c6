"""Input, gameplay, replays, the runner and the command line."""

from ._briefing import Briefing
from ._input import Controls, Input, InputPlugin
from ._input_script import InputScript
from ._outcome import Outcome
from ._plugin import GamePlugin
from ._rewind import Rewind

__all__ = [
    "Briefing",
    "Controls",
    "GamePlugin",
    "Input",
    "InputPlugin",
    "InputScript",
    "Outcome",
    "Rewind",
]

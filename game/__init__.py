"""Input, gameplay, replays, the runner and the command line."""

from ._briefing import Briefing
from ._input import Controls, Input, InputPlugin
from ._input_script import InputScript
from ._loading import load_app
from ._outcome import Outcome
from ._plugin import GamePlugin
from ._rewind import Rewind
from ._sweep import sweep

__all__ = [
    "Briefing",
    "Controls",
    "GamePlugin",
    "Input",
    "InputPlugin",
    "InputScript",
    "Outcome",
    "Rewind",
    "load_app",
    "sweep",
]

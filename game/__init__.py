"""Input, gameplay, replays, the runner and the command line."""

from ._briefing import Briefing
from ._input import Controls, Input, InputPlugin
from ._input_script import InputScript
from ._loading import load_app
from ._outcome import Outcome
from ._plugin import GamePlugin
from ._replay._differences import Difference
from ._replay._player import Player, Replay
from ._replay._recorder import Recorder
from ._replay._rewind import Rewind
from ._replay._saving import load_snapshot, save_snapshot
from ._replay._verdict import Divergence, Drift, Verdict
from ._sweep import sweep
from ._testing._expect import check_expectations

__all__ = [
    "Briefing",
    "Controls",
    "Difference",
    "Divergence",
    "Drift",
    "GamePlugin",
    "Input",
    "InputPlugin",
    "InputScript",
    "Outcome",
    "Player",
    "Recorder",
    "Replay",
    "Rewind",
    "Verdict",
    "check_expectations",
    "load_app",
    "load_snapshot",
    "save_snapshot",
    "sweep",
]

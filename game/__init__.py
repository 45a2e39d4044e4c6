"""Input, gameplay, replays, the runner and the command line."""

from ._briefing import Briefing
from ._gameplay._avatar import Avatar, Notice
from ._gameplay._cannon import Cannon
from ._gameplay._facts import Fact, facts
from ._gameplay._flyer import Flyer, Gyro, Thruster
from ._gameplay._goal import Goal, Target
from ._gameplay._roller import Roller
from ._gameplay._rules import Checkpoint, Hazard, Pickup, TimeLimit
from ._gameplay._walker import Walker
from ._input import Controls, Input, InputPlugin
from ._input_script import InputScript
from ._loading import load_app
from ._outcome import Outcome
from ._plugin import GamePlugin
from ._replay._differences import Difference
from ._replay._player import Replay, ReplayPlayer
from ._replay._recorder import Recorder
from ._replay._rewind import Rewind
from ._replay._saving import load_snapshot, save_snapshot
from ._replay._verdict import Divergence, ReplayDrift, Verdict
from ._sweep import sweep
from ._testing._expect import check_expectations

__all__ = [
    "Avatar",
    "Briefing",
    "Cannon",
    "Checkpoint",
    "Controls",
    "Difference",
    "Divergence",
    "Fact",
    "Flyer",
    "GamePlugin",
    "Goal",
    "Gyro",
    "Hazard",
    "Input",
    "InputPlugin",
    "InputScript",
    "Notice",
    "Outcome",
    "Pickup",
    "Recorder",
    "Replay",
    "ReplayDrift",
    "ReplayPlayer",
    "Rewind",
    "Roller",
    "Target",
    "Thruster",
    "TimeLimit",
    "Verdict",
    "Walker",
    "check_expectations",
    "facts",
    "load_app",
    "load_snapshot",
    "save_snapshot",
    "sweep",
]

"""Input, gameplay, replays, the runner and the command line."""

from .gameplay.avatar import Avatar, Notice
from .gameplay.briefing import Briefing
from .gameplay.cannon import Cannon
from .gameplay.driver import Driver
from .gameplay.facts import Fact, facts
from .gameplay.flyer import Flyer, Gyro, Thruster
from .gameplay.game_plugin import GamePlugin
from .gameplay.goal import Goal, Target
from .gameplay.loading import load_app
from .gameplay.outcome import Outcome
from .gameplay.race import Gate, Racer
from .gameplay.roller import Roller
from .gameplay.rules import Checkpoint, Hazard, Pickup, TimeLimit
from .gameplay.walker import Walker
from .input.actions import Controls, Input, InputPlugin
from .input.bindings import Action
from .input.script import InputScript
from .replay.differences import Difference
from .replay.player import Replay, ReplayPlayer
from .replay.recorder import Recorder
from .replay.rewind import Rewind
from .replay.saving import (
    diff_snapshots,
    load_snapshot,
    save_snapshot,
    snapshot_from_bytes,
    snapshot_to_bytes,
)
from .replay.sync import SyncError, check_sync
from .replay.verdict import Divergence, ReplayDrift, Verdict
from .sweeps.sweep import sweep
from .testing.expect import check_expectations
from .window.notebook import show
from .window.options import Ticker
from .window.play import play

__all__ = [
    "Action",
    "Avatar",
    "Briefing",
    "Cannon",
    "Checkpoint",
    "Controls",
    "Difference",
    "Divergence",
    "Driver",
    "Fact",
    "Flyer",
    "GamePlugin",
    "Gate",
    "Goal",
    "Gyro",
    "Hazard",
    "Input",
    "InputPlugin",
    "InputScript",
    "Notice",
    "Outcome",
    "Pickup",
    "Racer",
    "Recorder",
    "Replay",
    "ReplayDrift",
    "ReplayPlayer",
    "Rewind",
    "Roller",
    "SyncError",
    "Target",
    "Thruster",
    "Ticker",
    "TimeLimit",
    "Verdict",
    "Walker",
    "check_expectations",
    "check_sync",
    "diff_snapshots",
    "facts",
    "load_app",
    "load_snapshot",
    "play",
    "save_snapshot",
    "show",
    "snapshot_from_bytes",
    "snapshot_to_bytes",
    "sweep",
]

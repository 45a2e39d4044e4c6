"""Which gameplay systems run, and in what order."""

from __future__ import annotations

from ...ecs import App, Plugin, Stage
from ...ecs.body import field_kernels
from ..input.bindings import Action
from .avatar import Avatar, note_homes
from .briefing import Briefing
from .cannon import Cannon, CannonFlash, CannonShell, aim_cannons, burst_shells, fade_flashes
from .driver import Driver, drive
from .flyer import Flyer, Gyro, Thruster, fire_thrusters, fly, gyro_impulse, turn_gyros
from .goal import Goal, Target, judge_goals, watch_targets
from .grab import grab
from .outcome import Outcome
from .race import Gate, Racer, activate_racer_cameras, judge_racers
from .roller import Roller, nudge, roll, steer_spin
from .rules import Checkpoint, Hazard, Pickup, TimeLimit, count_down, meet_avatars
from .walker import Walker, walk


class GameplayPlugin(Plugin):
    """Players and rules, for an app that has physics and input."""

    def build(self, app: App) -> None:
        if not app.world.has_resource(Outcome):
            app.world.add_resource(Outcome())
        for kind in (Avatar, Roller, Walker, Driver, Flyer, Thruster, Gyro, Cannon):
            app.register(kind)
        for kind in (Goal, Target, Pickup, Hazard, Checkpoint, TimeLimit, Briefing, Action, Gate, Racer):
            app.register(kind)

        app.add_system(Stage.GAMEPLAY, note_homes, when=Avatar)
        app.add_system(Stage.GAMEPLAY, watch_targets, when=Target)
        app.add_system(Stage.GAMEPLAY, roll, when=Roller)
        app.add_system(Stage.GAMEPLAY, walk, when=Walker)
        app.add_system(Stage.GAMEPLAY, drive, when=Driver)
        app.add_system(Stage.GAMEPLAY, activate_racer_cameras, when=Racer)
        app.add_system(Stage.GAMEPLAY, fly, when=Flyer)
        app.add_system(Stage.GAMEPLAY, fire_thrusters, when=Thruster)
        app.add_system(Stage.GAMEPLAY, turn_gyros, when=Gyro)
        app.add_system(Stage.GAMEPLAY, aim_cannons, when=Cannon)
        app.add_system(Stage.GAMEPLAY, fade_flashes, when=CannonFlash)
        app.add_system(Stage.GAMEPLAY, grab)

        app.use_kernels(steer_spin, nudge, *field_kernels.KERNELS, when=Roller)
        app.use_kernels(gyro_impulse, field_kernels.add_impulse, when=Gyro)

        # Trouble is judged before goals, so that a crash onto the pad is no landing.
        app.add_system(Stage.EVENTS, burst_shells, when=CannonShell)
        app.add_system(Stage.EVENTS, meet_avatars, when=Avatar)
        app.add_system(Stage.EVENTS, judge_racers, when=Racer)
        app.add_system(Stage.EVENTS, judge_goals, when=Goal)
        app.add_system(Stage.EVENTS, count_down, when=TimeLimit)

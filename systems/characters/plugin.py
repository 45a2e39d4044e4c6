"""The characters' systems, in their places among those of the physics."""

from __future__ import annotations

from ...ecs import App, Plugin, Stage
from ...ecs.fields.component import REMOVED, Rows
from ..colliders.aabb_tree_building import build_tree
from ..queries.scene import refresh_scene
from ..state.bodies import RESHAPED
from ..state.simulation import simulation_of
from .component import Character
from .controller import move_characters, plan_moves
from .coupling import choose_contacts, filter_character_contacts, take_character_forces, take_forces
from .fitting import find_misfits
from .touches import find_character_touches, update_character_contacts
from .turning import finish_turns, turn_characters


class CharacterPlugin(Plugin):
    def build(self, app: App) -> None:
        app.register(Character)
        app.add_system(Stage.GAMEPLAY, move_characters, when=Character, last=True)
        app.add_system(Stage.COLLISION, filter_character_contacts, when=Character, before="choose_movers")
        app.add_system(Stage.DERIVATIVE, take_character_forces, when=Character, last=True)
        app.add_system(Stage.SOLVER, update_character_contacts, when=Character, before="report_contacts")
        app.add_system(Stage.SLEEP, turn_characters, when=Character, last=True)
        app.use_kernels(refresh_scene, build_tree, find_misfits, plan_moves, when=Character)
        app.use_kernels(choose_contacts, take_forces, find_character_touches, finish_turns, when=Character)
        sim = simulation_of(app.world)

        def release(rows: Rows, what: str) -> None:
            if what == REMOVED:
                sim.touch(rows, RESHAPED)
                sim.bodies.state["skin"][rows] = 0.0

        app.world.storage.store(Character).watchers.append(release)

"""`Level.spawn` from inside a system."""

import pytest

from polhode.ecs import App, Stage, Transform
from polhode.game import GamePlugin
from polhode.levels import Level, LevelError, bundled_levels, load_level


@pytest.mark.parametrize("name", list(bundled_levels()))
def test_it_gives_the_world_that_spawning_between_ticks_does(name):
    level, inside, between = load_level(name), App(GamePlugin()), App(GamePlugin())

    @inside.system(Stage.RENDER)
    def spawn(world):
        assert not any(Transform in entity for entity in level.spawn(inside))

    inside.advance(0)
    level.spawn(between)
    assert inside.hash() == between.hash()


def test_an_error_changes_nothing_and_keeps_what_the_system_did_before():
    bad = Level("settings: {substeps: 9}\nentities: [{name: hero}, {}, {}, {rigid_body: {mass: -1}}]")

    def played(fails):
        app = App(GamePlugin())
        hero = app.world.spawn(name="hero")
        app.world.spawn().despawn()

        @app.system(Stage.GAMEPLAY)
        def spawn(world):
            hero.despawn()
            if fails:
                with pytest.raises(LevelError, match="mass"):
                    bad.spawn(app)
            assert world["hero"] == hero
            Level("entities: [{name: hero, rigid_body: {}}]").spawn(app)

        app.tick()
        return app.hash()

    assert played(True) == played(False)

"""Every name in a released file is still read. The reader skips unknown ones, so a rename would lose data."""

from pathlib import Path

import pytest

from polhode.ecs import App, Component, Event, Resource, RigidBody
from polhode.game import GamePlugin, load_snapshot, save_snapshot
from polhode.game.replay.codec import StoredValue
from polhode.game.replay.container import read_records
from polhode.levels import load_level

SNAPSHOTS = sorted((Path(__file__).parents[2] / "fixtures").glob("*/*/*.snapshot"))

_JOINT, _BODY = "state.components.joint.columns._", "state.resources.simulation.bodies.layout."
RETIRED = {
    name: reason
    for prefix, names, reason in (
        (
            _JOINT,
            "low high speed target stiffness damping most_force",
            "derived again from the public fields",
        ),
        (_JOINT, "holding tilting stopping driving", "a direct solve needs no warm start"),
        (
            _JOINT,
            "gap strain doubt excused_holding excused_tilting excused_stopping",
            "of the iterated solver",
        ),
        (_JOINT, "work imposed", "of the energy audit"),
        (_BODY, "surplus:4 recent_energy:4", "of the energy audit"),
        ("state.resources.simulation.contacts.layout.", "spare:12", "padding"),
        ("state.resources.simulation.pairs.layout.", "padding:20", "padding"),
    )
    for name in (prefix + each for each in names.split())
}
"""The stored names that are dropped on purpose, each with the reason why no state is lost."""


def names_in(data, path):
    """The dotted path of each column, field of a resource or value, and field of a packed row."""
    if isinstance(data, StoredValue) and data.kind == "_RowLayout":
        yield from (f"{path}.{name}:{size}" for name, _, size in data.data["fields"])
    elif isinstance(data, StoredValue):
        yield from names_in(data.data, data.kind)
    elif isinstance(data, dict):
        for key, item in data.items():
            yield f"{path}.{key}"
            yield from names_in(item, f"{path}.{key}")
    elif isinstance(data, list | tuple):
        for item in data:
            yield from names_in(item, path)


def stored_names(path):
    record = next(each for each in read_records(path, "snapshot") if each["type"] == "snapshot")
    return {*names_in(record["state"], "state"), *names_in(record["shared"], "shared")}, record["layout"]


def lost_names(path, tmp_path):
    """Those that a file has, and lacks once it has been loaded and saved again."""
    app = App(GamePlugin())
    load_snapshot(app, path)
    save_snapshot(app, tmp_path / "again.snapshot")
    (old, layout), (new, _) = stored_names(path), stored_names(tmp_path / "again.snapshot")
    assert len(old) > 200
    lost = old - new
    for family, base in (("components", Component), ("resources", Resource), ("events", Event)):
        for key, fields in layout[family].items():
            declared = app.world.storage.class_named(base, key).ecs_fields
            unused = {name for name in fields if name not in declared and f"state.{family}.{key}" not in old}
            lost |= {f"layout.{family}.{key}.{name}" for name in unused}
    return lost


@pytest.mark.parametrize("path", SNAPSHOTS, ids=lambda path: "-".join(path.parts[-3:-1]))
def test_every_stored_name_is_read_or_retired(path, tmp_path):
    assert not lost_names(path, tmp_path) - set(RETIRED)


def test_a_renamed_column_is_noticed(tmp_path, monkeypatch):
    fields = {name.replace("magnus", "lift"): field for name, field in RigidBody.ecs_fields.items()}
    monkeypatch.setattr(RigidBody, "ecs_fields", fields)
    assert "state.components.rigid_body.columns.magnus" in lost_names(SNAPSHOTS[0], tmp_path)


FIRST_KEYS = """
annotation appearance attractor avatar briefing camera cannon cannon_flash cannon_shell character checkpoint
collider constant_force flame flyer force_accumulator goal gyro hazard influence joint pickup platform
rigid_body roller scenery state_derivative target thruster time_limit transform walker water wind
contact_begin contact_end joint_break notice sensor_enter sensor_exit input outcome settings simulation
"""
"""The keys of the first release. Any other might be a game's own, so the engine's start with `polhode.`."""


def test_the_engine_takes_no_key_that_a_game_may_have_used():
    App(GamePlugin())
    kinds = [kind for family in (Component, Resource, Event) for kind in family.ecs_classes.values()]
    keys = {kind.ecs_key for kind in kinds if kind.__module__.startswith("polhode.")}
    assert "polhode.vehicle" in keys
    assert {key for key in keys if not key.startswith("polhode.")} <= set(FIRST_KEYS.split())


@pytest.mark.parametrize("own_first", [False, True])
def test_a_games_own_vehicle_keeps_its_name(tmp_path, own_first):
    class Vehicle(Component):
        fuel: float = 0.0

    def make():
        app = App() if own_first else App(GamePlugin())
        app.register(Vehicle)
        app.add_plugin(GamePlugin())
        return app

    (tmp_path / "level.yaml").write_text("entities: [{name: van, vehicle: {fuel: 3}}]")
    app, other = make(), make()
    load_level(tmp_path / "level.yaml").spawn(app)
    app.tick()
    save_snapshot(app, tmp_path / "van.snapshot")
    load_snapshot(other, tmp_path / "van.snapshot")
    assert other.world["van"][Vehicle].fuel == 3

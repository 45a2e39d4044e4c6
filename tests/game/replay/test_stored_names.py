"""Every name in a released file is still read. The reader skips unknown ones, so a rename would lose data."""

from pathlib import Path

import pytest

from polhode.ecs import App, Component, Event, Resource, RigidBody
from polhode.game import GamePlugin, load_snapshot, save_snapshot
from polhode.game.replay.codec import StoredValue
from polhode.game.replay.container import read_records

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

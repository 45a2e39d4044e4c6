"""Files as people write and save them all load alike."""

import json
import math

import numpy as np
import pytest
import yaml

from polhode.ecs import RigidBody, Transform
from polhode.game import load_app
from polhode.levels import Level, load_level
from polhode.systems import Collider

TEXT = """\
name: Café
settings: {gravity: [0, -3, 0], tick_rate: 120}
entities:
  - name: crème
    transform: {position: [1, 2, 3], rotation: [10, 20, 30]}
    rigid_body: {mass: 2, velocity: [1, 0, 0]}
    collider: {shape: box, size: [1, 2, 3], friction: 0.25}
  - name: other
    collider: {shape: box, size: [1, 2, 3], friction: 0.75}
"""
DATA = yaml.safe_load(TEXT)
WITH_ANCHORS = """\
x-box: &box {shape: box, size: &size [1, 2, 3], friction: 0.25}
x-more: &more {friction: 9, shape: sphere}
settings: {gravity: [0, -3, 0], tick_rate: 120}
entities:
  - name: crème
    transform: {position: *size, rotation: [10, 20, 30]}
    rigid_body: {mass: 2, velocity: [1, 0, 0]}
    collider: *box
  - name: other
    collider: {friction: 0.75, <<: [*box, *more]}
"""


def reversed_keys(data):
    if isinstance(data, dict):
        return {key: reversed_keys(data[key]) for key in reversed(data)}
    return [reversed_keys(item) for item in data] if isinstance(data, list) else data


SAVED = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 big-endian, no mark": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "windows-1252": TEXT.encode("cp1252"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "document markers": f"---\n{TEXT}...\n".encode(),
    "anchors and merges": WITH_ANCHORS.encode(),
    "json": json.dumps(DATA, separators=(",", ":")).encode(),
    "json with tabs": json.dumps(DATA, indent="\t").encode(),
    "block style": yaml.safe_dump(DATA).encode(),
    "keys reversed": json.dumps(reversed_keys(DATA)).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_world(way, tmp_path):
    path = tmp_path / "level.yaml"
    path.write_bytes(SAVED[way])
    app = load_app(path)
    assert app.world["crème"][RigidBody].mass == 2
    assert app.hash() == load_app(Level(TEXT)).hash()


def test_numbers_in_every_spelling():
    world = load_app(Level("entities: [{name: a, transform: {position: [1e3, -.5, +2]}}]")).world
    assert world["a"][Transform].position.tolist() == [1000, -0.5, 2]


@pytest.mark.parametrize("name", ["no", "on", "007", "7", "1.10", "1e3", "true", "12:30", "2024-01-01", "箱"])
def test_a_name_is_text(name):
    world = load_app(Level(f"entities:\n  - name: {name}\n")).world
    assert [entity.name for entity in world] == [name]


def test_names_of_materials_and_prefabs_are_text():
    text = """
    materials: {no: {friction: 0.125}}
    prefabs: {007: {collider: {shape: plane, material: no}}}
    entities: [{name: a, prefab: 007}]
    """
    assert load_app(Level(text)).world["a"][Collider].friction == 0.125


def test_json_escapes_beyond_the_basic_plane():
    assert "🎲" in load_app(Level(json.dumps({"entities": [{"name": "🎲"}]}))).world


def test_old_words_for_true_and_false_work_where_a_flag_is_expected():
    assert load_app(Level("settings: {sleep: off}")).world.settings.sleep is False


TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.mark.parametrize("file", ["модели/四面体.obj", "модели\\四面体.obj"])
def test_files_are_found_from_the_level_under_any_name(file, tmp_path, monkeypatch):
    (tmp_path / "уровни/модели").mkdir(parents=True)
    (tmp_path / "уровни/модели/四面体.obj").write_text(TETRAHEDRON)
    text = f"entities: [{{name: a, rigid_body: , collider: {{shape: hull, file: '{file}', scale: 2}}}}]"
    (tmp_path / "уровни/ένα.yaml").write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    level = load_level("уровни/ένα.yaml")
    monkeypatch.chdir(tmp_path.parent)
    assert load_app(level).world["a"][RigidBody].mass == pytest.approx(8000 / 6)


def test_every_shape(tmp_path):
    from PIL import Image

    Image.fromarray(np.array([[0, 255], [0, 0]], np.uint8)).save(tmp_path / "land.png")
    (tmp_path / "four.obj").write_text(TETRAHEDRON)
    corners = "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]"
    volumes = {
        "sphere, radius: 1": 4 / 3 * math.pi,
        "box, size: 2": 8,
        "capsule, radius: 1, height: 3": 7 / 3 * math.pi,
        "cylinder, radius: 1, height: 3": 3 * math.pi,
        "cone, radius: 1, height: 3": math.pi,
        f"hull, points: {corners}": 1 / 6,
        f"mesh, vertices: {corners}, triangles: [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]": 1 / 6,
        "mesh, file: four.obj, scale: [1, 2, 3]": 1,
    }
    lands = [
        "heightfield, size: [2, 2], " + keys
        for keys in ("heights: [[0, 4], [0, 0]]", "file: land.png, height: 4")
    ]
    text = "entities:\n" + "".join(f"- collider: {{shape: {keys}}}\n" for keys in [*volumes, *lands])
    *solids, inline, image = (
        entity[Collider].shape for entity in load_app(Level(text, folder=tmp_path)).world
    )
    assert [shape.mass_properties().volume for shape in solids] == pytest.approx(list(volumes.values()))
    assert inline == image

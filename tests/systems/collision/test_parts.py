import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.geometry import Box, Heightfield, Hull, Plane, Sphere
from polhode.systems import Part
from polhode.systems.colliders.parts import Compound
from polhode.systems.colliders.shape_table import ShapeTable


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("position", (0, np.nan, 0)),
        ("position", (1, 2)),
        ("position", "abc"),
        ("rotation", (0, 0, 0, 0)),
        ("density", 0),
        ("friction", -1),
        ("friction", True),
        ("restitution", 1.5),
        ("rolling_friction", np.inf),
        ("surface_velocity", 3),
        ("sensor", "yes"),
        ("layer", ""),
        ("collides_with", [1]),
    ],
)
def test_a_bad_field_is_refused_by_name(field, value):
    with pytest.raises(ValueError, match=field):
        Part(Sphere(1), **{field: value})


def test_a_part_is_known_by_its_content_also_once_stored():
    for rotation in np.random.default_rng(0).normal(size=(200, 4)):
        part = Part(Box(1), rotation=rotation, collides_with=["b", "a", "b"])
        assert (
            part
            == Part._from_data(part._to_data())
            == Part(Box(1), rotation=rotation, collides_with=("a", "b"))
        )


def test_four_cubes_in_a_row_weigh_as_one_bar_and_sensors_weigh_nothing():
    cubes = [Part(Box(0.5), position=(x, 0, 0)) for x in (-0.75, -0.25, 0.25, 0.75)]
    row = Compound([*cubes, Part(Sphere(5), position=(9, 0, 0), sensor=True)]).mass_properties
    bar = Box((2, 0.5, 0.5)).mass_properties()
    assert row.mass == pytest.approx(bar.mass)
    assert np.allclose(row.center_of_mass, 0)
    assert np.allclose(row.inertia, bar.inertia)
    assert Compound([Part(Box(1), sensor=True)]).mass_properties.mass == 1000


@pytest.mark.parametrize("shape", [Plane(), Heightfield(np.zeros((2, 2)), 1)], ids=repr)
def test_a_dynamic_body_cannot_hold_a_surface(shape):
    with pytest.raises(ValueError, match="static or kinematic"):
        _ = Compound([Part(Box(1)), Part(shape, sensor=True)]).for_dynamic_body


def test_packed_bounds_hold_every_part(narrow):
    rng, shape_table = np.random.default_rng(0), ShapeTable()
    directions = Rotation.random(200, rng=rng).apply((1, 0, 0))
    for kind in ("sphere", "capsule", "box", "cylinder", "cone", "hull", "triangle") * 3:
        bodies = [
            narrow.Body(narrow.shape(kind, rng), rng.normal(size=3), t) for t in Rotation.random(2, rng=rng)
        ]
        row = shape_table.add(
            Compound(Part(b.shape, position=b.position, rotation=b.rotation.as_quat()) for b in bodies)
        )
        packed = shape_table.colliders[row]
        for body in bodies:
            assert (body.height(np.eye(3)) <= packed["center"] + packed["half"] + 1e-12).all()
            assert (body.height(-np.eye(3)) <= packed["half"] - packed["center"] + 1e-12).all()
            assert body.height(directions).max() <= packed["radius"]


def test_colliders_and_hulls_are_packed_once():
    shape_table, rock = ShapeTable(), Hull(np.random.default_rng(0).normal(size=(20, 3)))
    rows = [shape_table.add(Compound([Part(rock, friction=friction)])) for friction in (0.1, 0.2, 0.1)]
    assert rows == [0, 1, 0]
    assert shape_table.children[0]["shape"] == shape_table.children[1]["shape"]


def test_the_64th_layer_is_refused_and_changes_nothing():
    shape_table = ShapeTable()
    shape_table.add(Compound(Part(Box(1), layer=f"l{k}") for k in range(62)))
    with pytest.raises(ValueError, match="63 layers"):
        shape_table.add(Compound([Part(Box(1), layer="a", collides_with=["b"])]))
    assert shape_table.add(Compound([Part(Box(1), layer="c")])) == 1

"""Meshes whose parts overlap, and open ones on bodies that are given a mass."""

import numpy as np
import pytest
import trimesh

from polhode.ecs import App, InvalidValueError, RigidBody, Transform
from polhode.game import load_app
from polhode.geometry import Mesh
from polhode.levels import Level, LevelError
from polhode.systems import Collider, PhysicsPlugin

CUBE = trimesh.creation.box(bounds=[(0, 0, 0), (1, 1, 1)])


def boxes(corners, cavities=()):
    vertices = [low + CUBE.vertices * np.subtract(high, low) for low, high in corners]
    triangles = [8 * k + CUBE.faces[:, :: -1 if k in cavities else 1] for k in range(len(corners))]
    return Mesh(np.concatenate(vertices), np.concatenate(triangles))


@pytest.mark.parametrize("seed", range(30))
def test_random_boxes_weigh_what_the_cells_that_they_cover_do(seed):
    rng, filled = np.random.default_rng(seed), np.zeros((12, 12, 12), bool)
    lows = rng.integers(0, 5, (4, 3))
    corners = list(zip(lows, lows + rng.integers(2, 8, (4, 3)), strict=True))
    for low, high in corners:
        filled[tuple(map(slice, low, high))] = True
    solid, cells = boxes(corners).mass_properties(1), np.argwhere(filled) + 0.5
    assert (solid.volume, *solid.center_of_mass) == pytest.approx((len(cells), *cells.mean(axis=0)))
    assert np.trace(solid.inertia) == pytest.approx(len(cells) * (2 * cells.var(axis=0).sum() + 0.5))


def test_a_slight_overlap_is_found_a_cavity_stays_and_touching_is_no_repair():
    slight = boxes(
        [((0, 0, 0), (4, 4, 4)), ((1, 1, 1), (2, 2, 2)), ((3.9, 3.9, 3.9), (5, 5, 5))], cavities=[1]
    )
    assert slight.mass_properties().volume == pytest.approx(63 + 1.1**3 - 0.1**3, abs=1e-9)
    assert "weighed once" in slight.repairs[0]
    assert not boxes([((0, 0, 0), (4, 4, 4)), ((4, 1, 1), (5, 2, 2))]).repairs


def test_an_open_mesh_moves_if_its_body_is_given_a_mass(monkeypatch):
    monkeypatch.setattr("polhode.geometry.shapes.decomposition._cut", lambda vertices, _: [vertices])
    vertices, triangles = (CUBE.vertices * 1.01).tolist(), CUBE.faces[2:].tolist()
    text = f"""
entities:
  - {{collider: {{shape: plane}}, wind: {{velocity: [1, 0, 0]}}}}
  - name: crate
    transform: {{position: [0, 1, 0]}}
    rigid_body: {{mass: 20}}
    collider: {{shape: mesh, vertices: {vertices}, triangles: {triangles}}}
"""
    app = load_app(Level(text))
    app.tick(60)
    crate = app.world["crate"]
    assert abs(crate[Transform].position[1]) < 0.01
    assert crate[RigidBody].inertia == pytest.approx(np.eye(3) * 20 * 1.01**2 / 6, abs=1e-9)
    with pytest.raises(LevelError, match=r"not closed.*give the body a mass"):
        load_app(Level(text.replace("mass: 20", "")))
    world, bucket = App(PhysicsPlugin()).world, Collider(Mesh(vertices, triangles))
    assert world.spawn(RigidBody(mass=2), bucket)[RigidBody].mass == 2
    later = world.spawn(RigidBody(kind="kinematic"), bucket)
    with pytest.raises(InvalidValueError, match="not closed"):
        later[RigidBody].kind = "dynamic"
    later[RigidBody].mass = 3
    later[RigidBody].kind = "dynamic"
    assert later[RigidBody].mass == 3 and later[Collider].shape.pieces

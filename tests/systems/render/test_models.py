"""Models, panes and the canvas's images, checked by where their colours land."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont

from polhode.ecs import App
from polhode.game import GamePlugin, Recorder, Replay, ReplayPlayer, load_app
from polhode.levels import load_level
from polhode.systems.render import Renderer, View

Glb = runpy.run_path(str(Path(__file__).parents[3] / "tools" / "gltf_writer.py"))["Glb"]
FRONT = View((0, 0, 4), (0, 0, 0))
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)


@pytest.fixture
def renderer(gl):
    with Renderer((120, 120), offscreen=True, quality="medium") as made:
        yield made


@pytest.fixture
def level(tmp_path):
    glb, image = Glb(), Image.fromarray(QUARTERS).resize((32, 32), Image.Resampling.NEAREST)
    corners, uv = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1), (1, 1), (1, 0), (0, 0)]
    mesh = glb.mesh(glb.primitive(corners, [0, 1, 2, 0, 2, 3], glb.material(image=image), TEXCOORD_0=uv))
    glb.node("Sign", mesh=mesh)
    glb.node("Mirror", mesh=mesh, translation=[50, 0, 0], scale=[-1, 1, 1])
    (tmp_path / "sign.glb").write_bytes(glb.content())
    (tmp_path / "a.yaml").write_text(
        "entities: [{name: sign, transform: {}, appearance: {model: sign.glb, glow: 1}}]"
    )
    return tmp_path / "a.yaml"


def quarters(pixels):
    return pixels[np.ix_((45, 75), (45, 75))] > 150


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, QUARTERS),
        ({"model": "sign.glb#Mirror"}, QUARTERS[:, ::-1]),
        ({"model_rotation": [0, 0, 90]}, np.rot90(QUARTERS)),
        ({"color": "#ff0000"}, QUARTERS * (1, 0, 0)),
    ],
)
def test_a_texture_lies_as_the_file_says_with_no_collider(renderer, level, keys, expected):
    app = load_app(level, overrides={f"sign.appearance.{key}": value for key, value in keys.items()})
    renderer.draw(app.world, FRONT)
    assert (quarters(renderer.pixels()) == (expected > 0)).all()


def test_a_replay_finds_art_beside_it_and_verifies_without_it(renderer, level, capsys):
    app, path = load_app(level), level.with_suffix(".replay")
    with Recorder(app, path):
        app.tick(3)
    renderer.draw(ReplayPlayer(Replay.read(path)).app.world, FRONT)
    assert (quarters(renderer.pixels()) == (QUARTERS > 0)).all()
    level.with_name("sign.glb").unlink()
    assert Replay.read(path).verify().exact
    renderer.draw(ReplayPlayer(Replay.read(path)).app.world, FRONT)
    assert "'sign.glb': there is no such file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "told"), [("sing.glb", "no such file"), ("sign.glb#Nope", "no node named")]
)
def test_check_names_a_model_that_is_missing(level, model, told):
    (problem,) = load_level(level, overrides={"sign.appearance.model": model}).check(App(GamePlugin()))
    assert problem.warning and told in problem.message


def test_each_pane_shows_its_own_view(renderer, level):
    views = [View((x, 0.5, 0.5), (x, 0.5, 0)) for x in (-0.5, 0.5)]
    renderer.draw(load_app(level).world, views)
    assert ((renderer.pixels()[60, (30, 90)] > 150) == (QUARTERS[0] > 0)).all()


def test_the_canvas_draws_images_and_other_fonts(renderer, tmp_path):
    Image.fromarray(QUARTERS).resize((32, 32), Image.Resampling.NEAREST).save(tmp_path / "a.png")
    (tmp_path / "a.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    renderer.draw(None)
    canvas = renderer.canvas
    canvas.image(tmp_path / "a.png", 0, 0, canvas.width)
    font = ImageFont.truetype(tmp_path / "a.ttf", 60)
    assert canvas.text("Wide", 0, 0, size=160, font=tmp_path / "a.ttf") == pytest.approx(
        font.getlength("Wide") * 160 / 60, rel=0.01
    )
    assert (quarters(renderer.pixels()) == (QUARTERS > 0)).all()
    with pytest.raises(ValueError, match=r"b\.ttf is not found"):
        canvas.text("x", 0, 0, font=tmp_path / "b.ttf")

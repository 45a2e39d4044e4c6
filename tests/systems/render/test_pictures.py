"""Pictures drawn with no display, checked against geometry."""

import math

import numpy as np
import pytest
from PIL import Image

from polhode.ecs import App, RigidBody, Transform
from polhode.game import load_app
from polhode.game.cli import main
from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Mesh, Plane, Sphere
from polhode.systems import Collider, Part, PhysicsPlugin, Water, cast_rays
from polhode.systems.render import Appearance, DebugOverlay, Flame, Renderer, RenderPlugin, Scenery, View

SIZE = (160, 120)
RED = Appearance(color="#ff0000", pattern="plain", gloss=0)
HULL = Hull(np.random.default_rng(3).normal(size=(12, 3)) * 0.6)
LEVEL = """
settings: {gravity: [0, 0, 0]}
entities:
  - camera: {target: [0, 0, 0], distance: 6, pitch: 0}
  - rigid_body: {velocity: [4, 0, 0]}
    collider: {shape: sphere, radius: 0.5}
    appearance: {color: "#ff0000", pattern: plain, glow: 1}
"""


@pytest.fixture
def renderer(gl):
    with Renderer(SIZE, offscreen=True) as made:
        yield made


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ball.yaml").write_text(LEVEL)
    return "ball.yaml"


def shot(renderer, world, view=None, **options):
    renderer.draw(world, view, **options)
    return renderer.pixels().astype(int)


def reddish(pixels):
    pixels = np.asarray(pixels, int)
    return pixels[..., 0] > pixels[..., 2] + 40


def middle_of(mask):
    return np.argwhere(mask).mean(axis=0)[::-1] + 0.5


def test_every_shape_covers_the_pixels_whose_rays_hit_it(renderer):
    world, view = App(PhysicsPlugin()).world, View((2, 3, 6))
    rays = [view.ray((x + 0.5, y + 0.5), SIZE) for y in range(SIZE[1]) for x in range(SIZE[0])]
    terrain = Heightfield(np.random.default_rng(0).uniform(0, 0.6, (4, 5)), (3, 2))
    solids = [Sphere(1), Box((1, 2, 3)), Capsule(0.6, 3), Cylinder(1, 2), Cone(1, 2.5), HULL]
    for shape in [*solids, Mesh(HULL.vertices, HULL.triangles), terrain]:
        part = Part(shape, position=(0.3, 0, -0.2), rotation=(0.2, 0.1, -0.1, 1))
        entity = world.spawn(
            Transform(position=(-0.4, 0.2, 0), rotation=(0, 0.3, 0.1, 1)), Collider(part), RED
        )
        drawn = reddish(shot(renderer, world, view))
        hit = cast_rays(world, view.eye, rays).hit.reshape(drawn.shape)
        assert hit.sum() > 500
        assert (drawn != hit).sum() < 0.06 * hit.sum(), shape
        entity.despawn()


@pytest.mark.parametrize("quality", ["high", "medium", "low"])
def test_a_shadow_falls_away_from_the_sun(renderer, quality):
    world, view = App(PhysicsPlugin()).world, View((0, 9, 3))
    world.spawn(Collider(Plane()), Appearance(color="white", pattern="plain"), Scenery(sun=(-1, 1, 0)))
    renderer.quality = quality
    bare = shot(renderer, world, view)
    world.spawn(Transform(position=(0, 2.5, 0)), Collider(Sphere(0.6)), RED)
    now = shot(renderer, world, view)
    darker = (bare - now)[..., 0] > 25
    darker[:, : SIZE[0] // 2 + 16] = False  # the ball itself
    assert middle_of(darker) == pytest.approx(view.project((2.5, 0, 0), SIZE)[:2], abs=1.5)


def test_frames_lie_between_ticks(renderer):
    app = App(PhysicsPlugin(), RenderPlugin(renderer))
    app.world.settings.gravity = (0, 0, 0)
    ball = app.world.spawn(RigidBody(velocity=(120, 0, 0)), Collider(Sphere(0.3)), RED)
    app.advance(1.25 / 60)
    assert reddish(renderer.pixels()).any()
    assert ball[Transform].position[0] == pytest.approx(2)
    view = View((0, 0, 8))
    drawn = reddish(shot(renderer, app.world, view, alpha=app.frame.alpha))
    assert middle_of(drawn) == pytest.approx(view.project((0.5, 0, 0), SIZE)[:2], abs=0.7)


def test_water_and_flames_show_where_they_are(renderer):
    world, view = App(PhysicsPlugin()).world, View((0, 1, 8))
    world.spawn(Scenery(theme="space"))
    bare = shot(renderer, world, view)
    for thing in (Water(size=(1, 1, 1)), Flame(at=(0, 0.4, 0))):
        entity = world.spawn(Transform(position=(2, 1, 0)), thing)
        changed = np.abs(shot(renderer, world, view) - bare).max(axis=2) > 12
        assert middle_of(changed) == pytest.approx(view.project((2, 1, 0), SIZE)[:2], abs=3)
        entity.despawn()


def test_the_canvas_is_laid_out_in_its_own_units(gl):
    with Renderer((480, 360), offscreen=True) as renderer:
        renderer.draw(None)
        renderer.canvas.box(100, 40, 200, 60, color="#ff0000")
        width = renderer.canvas.text("HH 10 HH", 480, 400, size=80, color="#ff0000", align="center")
        renderer.canvas.text("odd \0 \ud800 漢 " + "x" * 5000, 0, 700, color="blue")
        red = reddish(renderer.pixels())
    assert red[20:50, 50:150].all() and red[:100].sum() == 3000
    rows, columns = np.nonzero(red[100:])
    assert (rows.min() + rows.max()) / 2 + 100 == pytest.approx(200, abs=1.5)
    assert (columns.min(), columns.max()) == pytest.approx((240 - width / 4, 240 + width / 4), abs=4)


def test_drawing_changes_no_result(renderer):
    seen, unseen = load_app("yard"), load_app("yard")
    renderer.overlay = DebugOverlay(*DebugOverlay.LAYERS)
    for _ in range(3):
        renderer.draw(seen.world)
        seen.tick(10)
    unseen.tick(30)
    assert seen.hash() == unseen.hash()


def ball_x(pixels):
    """In metres, in a picture of LEVEL."""
    height, width = np.shape(pixels)[:2]
    return (middle_of(reddish(pixels))[0] - width / 2) / height * 12 * math.tan(math.radians(25))


def test_render_writes_a_picture_of_a_level_and_the_same_of_its_replay(gl, level):
    assert main(["render", level, "-o", "level.png", "--ticks", "30", "--size", "160x90"]) == 0
    picture = Image.open("level.png")
    assert picture.size == (160, 90)
    assert ball_x(picture) == pytest.approx(2, abs=0.06)
    assert main(["run", level, "--ticks", "30", "--record", "game.rec"]) == 0
    assert main(["render", "game.rec", "-o", "replay.png", "--size", "160x90"]) == 0
    assert np.array_equal(Image.open("replay.png"), picture)


def test_a_gif_plays_in_real_time(gl, level):
    assert main(["render", level, "-o", "a.gif", "--seconds", "0.4", "--size", "160x90"]) == 0
    with Image.open("a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (10, 40)
        for frame in (0, 3, 9):
            gif.seek(frame)
            assert ball_x(gif.convert("RGB")) == pytest.approx(4 * frame / 25, abs=0.06)


def test_an_mp4_plays_in_real_time_even_at_an_odd_size(gl, level):
    av = pytest.importorskip("av")
    assert main(["render", level, "-o", "a.mp4", "--ticks", "20", "--size", "159x91"]) == 0
    with av.open("a.mp4") as video:
        frames = list(video.decode(video=0))
    assert len(frames) == 10
    assert ball_x(frames[-1].to_ndarray(format="rgb24")) == pytest.approx(4 * frames[-1].time, abs=0.1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o a.jpg", ".png, .gif or .mp4"),
        ("-o a.png --size big", "1280x720"),
        ("-o a.png --size 0x10", "1 to 8192"),
        ("-o a.png --overlay forses", "no layer 'forses'"),
        ("-o a.gif --fps 30", "25, 50"),
        ("-o a.gif --ticks 1000000", "limit"),
        ("-o nowhere/a.png", "folder does not exist"),
    ],
)
def test_render_refuses_bad_input_and_writes_nothing(level, tmp_path, capsys, words, message):
    assert main(["render", level, *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [level]

"""What a notebook shows."""

import io

from PIL import Image

from polhode.ecs import RigidBody
from polhode.game import load_app, show
from polhode.levels import Level

LEVEL = (
    "entities: [{name: ball, rigid_body: {}, collider: {shape: sphere, radius: 1}, "
    + "repeat: {count: 9, step: [3, 0, 0]}}]"
)


def test_an_app_a_query_and_a_snapshot_say_what_they_hold():
    app = load_app(Level(LEVEL))
    app.tick(30)
    assert "GamePlugin: <World at tick 30 (0.50 s) of 9 entities, 9 Collider" in repr(app)
    assert repr(app.world.query(RigidBody)).endswith("ball_6, ball_7, ...>")
    assert repr(app.snapshot()) == f"<Snapshot at tick 30 of 9 entities, with the hash {app.hash()}>"


def test_a_run_is_shown_as_a_gif(gl):
    app = load_app(Level(LEVEL))
    clip = show(app, 0.4, size=(64, 48))
    picture = Image.open(io.BytesIO(clip))
    assert picture.size == (64, 48) and picture.n_frames > 3 and app.world.tick == 24
    assert clip._repr_html_().startswith('<img src="data:image/gif;base64,R0lG')

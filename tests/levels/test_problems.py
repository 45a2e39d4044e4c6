"""Each mistake is told with its file, line, column and cause."""

import random
import re

import pytest

from polhode.ecs import App
from polhode.game import GamePlugin, load_app
from polhode.levels import Level, LevelError, load_level
from polhode.levels.yaml.reading import MAX_BYTES


def problems_of(text, **options):
    with pytest.raises(LevelError) as caught:
        load_app(Level(text, source="level.yaml", **options))
    return caught.value.problems


def entity(*lines):
    return "entities:\n  - " + "\n    ".join(lines) + "\n"


BALL = "collider: {shape: sphere, radius: 1}"

# In each text, § marks the place that the message must point to.
MISTAKES = [
    (entity("name: a", "§rigid_bdy: {}"), "did you mean 'rigid_body'?"),
    (entity("collider: {shape: sphere, §raduis: 1}"), "did you mean 'radius'?"),
    (entity("collider: {shape: §spere, radius: 1}"), "did you mean 'sphere'?"),
    (entity("collider: {shape: plane, §radius: 1}"), "this plane has no radius"),
    (entity("§collider: {shape: sphere}"), "'radius' is missing"),
    (entity("§collider: {radius: 1}"), "'shape' is missing"),
    (entity("collider: [{shape: plane}, {shape: box, size: [1, §-1, 1]}]"), "above 0, found -1"),
    (entity("collider: {shape: capsule, radius: 1, height: §1}"), "twice the radius"),
    (entity("collider: {shape: plane, material: §iec}") + "materials: {ice: {}}", "did you mean 'ice'?"),
    (entity("rigid_body: {}", "collider: {shape: §plane}"), "no finite mass"),
    (entity("rigid_body:", "§mass: 2"), "belongs under rigid_body"),
    (entity("rigid_body: {mass: §true}"), "found true"),
    (entity("rigid_body: {mass: §0}"), "mass: expected a number"),
    (entity("rigid_body: {mass: §2 kg}"), "leave out the unit"),
    (entity("rigid_body: {mass: §'2 kg'}"), "leave out the unit"),
    (entity("rigid_body: {inertia: §[1, 1, 9]}"), "inertia"),
    (entity("rigid_body: {kind: static, velocity: §[1, 0, 0]}"), "make it kinematic"),
    (entity("rigid_body:", "  mass: 1", "  §mass: 2"), "given twice"),
    (entity("rigid_body:", "  mass: §0,5"), "with a point"),
    (entity("rigid_body: {mass: 0,§5}"), "with a point"),
    (entity("transform: {position: §[0,5, 1, 2]}"), "with a point"),
    (entity("rigid_body: {mass: §.nan}"), "finite"),
    (entity("transform: {position: [0, §1e999, 0]}"), "finite"),
    (entity("transform: {position: {§x:1}}"), "space after the colon"),
    (entity("transform: {rotation: {quaternion: §[0, 0, 0, 0]}}"), "zeros"),
    (entity("transform: {rotation: §[0, 0, 0, 1]}"), "{quaternion: [x, y, z, w]}"),
    (entity("appearance:", "  color: §#ff0000"), "in quotes"),
    (entity("appearance: {color: §#ff0000}", BALL), "in quotes"),
    (entity("camera: {follow: §bal}") + "  - name: ball", "did you mean 'ball'?"),
    (entity("name: a") + "  - name: §a", "already used on line 2"),
    (entity("name: a", "repeat: {count: 2}") + "  - name: §a_1", "already used on line 2"),
    (entity("repeat: {count: §2.5}"), "whole number"),
    (entity("prefab: §crat") + "prefabs: {crate: {}}", "did you mean 'crate'?"),
    (entity("prefab: p", "repeat: {count: 500}") + "prefabs: {p: {rigid_body: {mass: §-1}}}", "found -1"),
    ("prefabs: {unused: {collider: {shape: box, §sise: 1}}}", "did you mean 'size'?"),
    ("prefabs:\n  a: {prefab: b}\n  b: {prefab: §a}", "cycle: a -> b -> a"),
    ("x-a: &a {mass: §-1}\nentities: [{rigid_body: {<<: *a}}]", "found -1"),
    ("entities:\n  - name: b\n§\t- name: a", "tabs and spaces"),
    ("entities:\n  §name: a", "must be a list"),
    ("name:§\u200ba\nformat: 1", "special space"),
    ("§```yaml\nname: a\n```\nAs you asked.", "Markdown"),
    ('{\n\t§// mine\n\t"name": "a"\n}', "starts with #"),
    ("name: a\nformat §= 1\n", "key: value"),
    ("§entites: []", "did you mean 'entities'?"),
    ("settings: {integrator: §rk5}", "did you mean 'rk4'?"),
    ("format: §2\nsomething_new: 1", "newer"),
    ("name: §!!python/object/apply:os.getcwd []", "tags"),
    ("name: §'open", "close the quote"),
    ("name: a\n§---\nname: b", "second document"),
    ("x-a: &a [§*a]", "no anchor"),
    ("name: a§\x00", "control character"),
    ("§", "empty"),
    ("x-a: " + "[" * 31 + "§" + "[]" + "]" * 31, "limit of 32"),
    (entity("repeat: §{count: [1000, 1000, 1000]}"), "limit of 1,000,000 entities"),
]


@pytest.mark.parametrize(("marked", "cause"), MISTAKES, ids=[f"{i} {it[1]}" for i, it in enumerate(MISTAKES)])
def test_a_mistake_is_placed_and_explained(marked, cause):
    before = marked[: marked.index("§")].split("\n")
    (problem,) = problems_of(marked.replace("§", ""))
    assert str(problem).startswith(f"level.yaml:{len(before)}:{len(before[-1]) + 1}: ")
    assert cause in problem.message


def test_every_problem_is_told_at_once():
    text = "settings: {seed: x}\n" + entity(
        "prefab: no", "rigid_body: {mass: x, kind: y}", "camera: {fov: 0}"
    )
    assert [problem.line for problem in problems_of(text)] == [1, 3, 4, 4, 5]


def test_a_missing_or_broken_mesh(tmp_path):
    (tmp_path / "rock.obj").write_text("not a mesh")
    (missing,) = problems_of(entity("collider: {shape: mesh, file: rok.obj}"), folder=tmp_path)
    assert (missing.line, missing.column) == (2, 35)
    assert "did you mean 'rock.obj'?" in missing.message
    (broken,) = problems_of(entity("collider: {shape: mesh, file: rock.obj}"), folder=tmp_path)
    assert broken.line == 2
    assert "no triangles" in broken.message


def test_a_level_given_as_text_opens_no_file(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (problem,) = problems_of(entity(f"collider: {{shape: mesh, file: '{tmp_path / 'a.obj'}'}}"))
    assert "no folder" in problem.message


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("bal.rigid_body.mass", 1, "did you mean 'ball'?"),
        ("ball.rigid_body.mas", 1, "did you mean 'mass'?"),
        ("ball.rigid_bdy.mass", 1, "did you mean 'rigid_body'?"),
        ("ball.collider.radius", -1, "found -1"),
        ("ball.collider.radius.x", 1, "set the whole value"),
        ("entities.5.name", "x", "count from 0"),
        ("settings..seed", 1, "single dots"),
    ],
)
def test_a_bad_override_is_named(key, value, cause):
    (problem,) = problems_of(entity("name: ball", BALL), overrides={key: value})
    assert str(problem).startswith(f"level.yaml: override {key}: ")
    assert cause in problem.message


def test_the_limit_on_aliases():
    lines = [f"x-{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 12)]
    (problem,) = problems_of("\n".join(["x-0: &a0 1", *lines]))
    assert "limit of 5,000,000 values" in problem.message


def test_the_limit_on_depth_far_past_it():
    (problem,) = problems_of("[" * 100_000)
    assert "limit of 32" in problem.message


def test_the_limit_on_bytes(tmp_path):
    with (tmp_path / "huge.yaml").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(LevelError, match="limit of 64 MiB"):
        load_level(tmp_path / "huge.yaml")


def test_bodies_that_start_deep_inside_each_other_get_a_warning():
    text = """
    prefabs: {crate: {rigid_body: {}, collider: {shape: box, size: 1}}}
    entities:
      - {name: resting, prefab: crate, transform: {position: [0, 0.499, 0]}}
      - {name: sunk, prefab: crate, transform: {position: [5, 0, 0]}, repeat: {count: 3, step: [2, 0, 0]}}
      - {name: ghost, prefab: crate, collider: {sensor: true}}
      - collider: {shape: plane}
    """
    (warning,) = Level(text, source="a.yaml").check(App(GamePlugin()))
    told = "a.yaml:5:59: warning: 'sunk_0' starts 0.5 m inside the entity of line 7, and 2 more copies"
    assert str(warning).startswith(told)


def test_a_repaired_mesh_gets_a_warning():
    corners = "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]"
    mesh = f"shape: mesh, vertices: {corners}, triangles: [[0, 1, 2], [0, 1, 3], [0, 3, 2], [1, 2, 3]]"
    (warning,) = Level(entity("rigid_body: {}", f"collider: {{{mesh}}}")).check(App(GamePlugin()))
    assert (warning.warning, warning.line) == (True, 3)
    assert "1 " in warning.message


def test_a_missing_level():
    with pytest.raises(LevelError, match="did you mean 'yard'"):
        load_level("yrad")


SOUND = """\
format: 1
name: Sound
settings: {tick_rate: 60, gravity: [0, -9.81, 0], integrator: rk4}
materials:
  ice: &a {density: 917, friction: 0.02, collides_with: [default]}
prefabs:
  crate: {rigid_body: {lock: [x], inertia: [1, 1, 1]}, collider: {shape: box, size: [1, 1, 1], <<: *a}}
entities:
  - collider: {shape: heightfield, heights: [[0, 1], [1, 0]], size: [9, 9], material: ice}
  - name: crate
    prefab: crate
    transform: {position: [0, 0.5, 0], rotation: {axis: [0, 1, 0], degrees: 30}}
    repeat: {count: [3, 3, 1], step: [1.5, 1, 0]}
  - name: rock
    rigid_body: {mass: 2, velocity: [1, 2, 3], angular_velocity: [1, 2, 3], kind: dynamic}
    collider:
      - {shape: hull, points: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], scale: 2}
      - {shape: capsule, radius: 0.5, height: 2, position: [1, 0, 0], rotation: [0, 0, 90]}
    appearance: {color: "#ff8000"}
  - camera: {follow: "crate_{i}", fov: 40}
    repeat: {count: 2}
"""
JUNK = [
    *"[]{}:,-#&*!|>'\"%@`?\t\n\0\x85\u2028é",
    *(
        "null",
        "true",
        "false",
        "[]",
        "{}",
        "[[]]",
        "[{}]",
        "{a: 1}",
        "-1",
        "0",
        "1e308",
        "1e-320",
        ".inf",
        "9" * 400,
    ),
    *("<<: ", "*a", "&a ", "---\n", "? ", "[1, 2, 3]", "[[1, 2, 3]]", '"\\ud800"', '"\\0"', "''", "crate_0"),
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 3)):
        pattern = rng.choice([r"[\w.-]+", r"\[[^][]*\]", r"\{[^{}]*\}", r"(?<=: ).*", r".*\n", r"(?s)."])
        if spans := [match.span() for match in re.finditer(pattern, text)]:
            (start, end), other = rng.choice(spans), slice(*rng.choice(spans))
            text = (
                text[:start] + rng.choice([rng.choice(JUNK), rng.choice(JUNK), text[other], ""]) + text[end:]
            )
    return text


def test_a_damaged_level_loads_or_gets_a_placed_message():
    rng, loaded = random.Random(0), 0
    app = App(GamePlugin())
    empty = app.snapshot()
    for _ in range(400):
        try:
            Level(mutated(SOUND, rng)).spawn(app)
        except LevelError as error:
            assert all(problem.line and problem.column for problem in error.problems)
        else:
            loaded += 1
            app.restore(empty)
    assert 20 < loaded < 380

import json
import subprocess
import sys

import pytest

from polhode.game import check_expectations
from polhode.levels import Level, LevelError

# y = 20 − 5 t², until it lands at t = 2
DROP = """
settings: {gravity: [0, -10, 0]}
entities:
  - {name: ground, transform: {position: [0, -0.5, 0]}, collider: {shape: plane}}
  - name: ball
    transform: {position: [0, 20, 0]}
    rigid_body: {mass: 2}
    collider: {shape: sphere, radius: 0.5}
  - {name: 007, transform: {position: [9, 0, 0]}, collider: {shape: box, size: [1, 1, 1]}}
expect:
"""
LINE = DROP.count("\n") + 1


def failures(item):
    return check_expectations(Level(f"{DROP}  - {item}\n", source="drop.yaml"))


@pytest.mark.parametrize(
    "item",
    [
        "{at: 0, entity: ball, position: [0, 20, 0], at_rest: true}",
        "{at: 1, entity: ball, position: {near: [0, 15, 0], within: 1e-6}}",
        "{at: 1, entity: ball, speed: {above: 9.99, below: 10.01}}",
        "{at: 1, entity: ball, y: 15, velocity.y: -10, spin: 0, rigid_body.mass: 2, alive: true}",
        "{at: 0, entity: 007, x: 9, outcome: null}",
        "{at: 0, entity: ball, rigid_body.kind: dynamic}",
        "{always: true, until: 3, entity: ball, y: {at_least: -0.05, at_most: 20}}",
        "{eventually: true, from: 1, until: 3, entity: ball, at_rest: true}",
        "{entity: ball, y: {near: 0, within: 0.01}}",
        "{at: 1.9, event: contact_begin, count: 0}",
        "{at: 3, event: contact_begin, a: ground, b: ball, count: 1}",
        "{eventually: true, event: contact_begin, entity: ball}",
        "{conserved: energy, until: 1.9, within: 1e-9}",
        "{at: 1, energy: {near: 400, within: 1e-6}}",
    ],
)
def test_true_expectations_pass(item):
    assert failures(item) == []


@pytest.mark.parametrize(
    ("item", "words"),
    [
        (
            "{at: 1, entity: ball, speed: {below: 2}}",
            "ball: expected speed below 2, but found 10 at 1 s (tick 60)",
        ),
        ("{at: 1, entity: ball, position: {near: [1, 15, 0], within: 0.5}}", "found [0, 15, 0]"),
        ("{at: 1, entity: ball, at_rest: true}", "expected at rest, but found 10 m/s"),
        ("{always: true, entity: ball, y: {above: 15.1}}", "throughout, but found 15 at 1 s"),
        ("{eventually: true, until: 1, entity: ball, y: {below: 3}}", "never was; last found 15"),
        ("{at: 0.1, outcome: won}", "expected outcome 'won', but found nothing"),
        (
            "{at: 3, event: contact_begin, a: ball, b: 007}",
            "at least 1 contact_begin of ball and 007, but found 0",
        ),
        ("{from: 2.5, until: 3, event: contact_begin}", "but found 0"),
        ("{conserved: energy}", "energy conserved within 1% throughout"),
        ("{conserved: momentum}", "from [0, 0, 0] to [0, -0.3333333333, 0]"),
    ],
)
def test_false_ones_show_expected_and_found(item, words):
    (failure,) = failures(item)
    assert failure.line == LINE
    assert words in failure.message


@pytest.mark.parametrize(
    ("item", "words"),
    [
        ("{at: 1, entity: bal, speed: 1}", "did you mean 'ball'"),
        ("{at: 1, entity: ball, sped: 1}", "did you mean 'speed'"),
        ("{at: 1, entity: ball, speed: {abve: 1}}", "did you mean 'above'"),
        ("{at: 1, entity: ball, speed: {near: 1}}", "go together"),
        ("{at: 1, entity: ball, speed: fast}", "cannot be 'fast'"),
        ("{at: 1, entity: ball, position: {above: 1}}", "use `near`"),
        ("{at: 1, entity: ball, rigid_body.mas: 1}", "did you mean 'mass'"),
        ("{at: 1, entity: ground, speed: 0}", "has no rigid_body"),
        ("{at: 1, speed: 1}", "say whose"),
        ("{at: 1, entity: ball}", "expects nothing"),
        ("{at: -1, outcome: won}", "at least 0"),
        ("{at: 1, always: true, outcome: won}", "only one of"),
        ("{always: false, outcome: won}", "always: true"),
        ("{until: 2, outcome: won}", "needs `always"),
        ("{always: true, from: 3, until: 2, outcome: won}", "after the end"),
        ("{outcome: win}", "won, lost or null"),
        ("{event: contact_begun}", "did you mean 'contact_begin'"),
        ("{conserved: enrgy}", "did you mean 'energy'"),
        ("{outcome: won, count: 1}", "goes with `event`"),
        ("speed", "write a mapping"),
    ],
)
def test_unsound_ones_are_located(item, words):
    with pytest.raises(LevelError, match=f"drop.yaml:{LINE}:.*{words}"):
        failures(item)


def test_momenta_that_sum_to_zero_are_judged_against_their_parts():
    balls = "".join(
        f"  - {{transform: {{position: [{-2 * v}, {0.2 * v}, 0]}}, rigid_body: {{velocity: [{v}, 0, 0]}}, "
        "collider: {shape: sphere, radius: 0.5}}\n"
        for v in (1, -1)
    )
    expect = "[{conserved: momentum, until: 3, within: 1e-5}, {conserved: angular_momentum, until: 3}]"
    assert (
        check_expectations(Level(f"settings: {{gravity: [0, 0, 0]}}\nentities:\n{balls}expect: {expect}"))
        == []
    )


@pytest.fixture
def project(folder, polhode, games):
    """A level that its inputs win, its replay, and a file that is no level."""
    with (folder / "pucks.yaml").open("a") as file:
        file.write("expect:\n  - {eventually: true, until: 2, outcome: won}\n")
    (folder / "pucks.inputs.yaml").write_text("- {at: 0, move_x: 1}")
    (folder / "mkdocs.yml").write_text("theme: !custom dark")
    flags = ("--plugin", games.spec("Steering"))
    polhode(
        "run", "pucks.yaml", "--ticks", 20, "--inputs", "pucks.inputs.yaml", "--record", "a.replay", *flags
    )
    return flags


def test_the_test_command(project, folder, polhode):
    good = polhode("test", ".", "--workers", 1, *project)
    assert (good.status, good.out.splitlines()[-1]) == (0, "2 passed, 0 failed")
    bad = polhode("test", ".", "--workers", 1, "--json")
    assert (bad.status, [each["status"] for each in json.loads(bad.out)]) == (1, ["failed", "failed"])
    (folder / "broken.yaml").write_text(DROP + "  - {at: 1, entity: nobody, x: 0}")
    for command in (("test", ".", "--workers", 1, *project), ("check", "broken.yaml")):
        broken = polhode(*command)
        assert (broken.status, f"broken.yaml:{LINE}:21: entity: no entity" in broken.err) == (2, True)
    (folder / "empty").mkdir()
    assert polhode("test", "empty").status == polhode("test", "missing.yaml").status == 2


def test_pytest_collects_levels_and_replays_and_is_light_until_then(project, folder):
    (folder / "pytest.ini").write_text(
        f"[pytest]\npolhode_files = *.yaml *.replay\npolhode_plugins = '{project[1]}'\n"
    )
    (folder / "slow.yaml").write_text(
        DROP.replace("ball", "puck") + "  - {at: 1, entity: puck, speed: {below: 2}}"
    )
    (folder / "conftest.py").write_text(
        "import sys\n"
        "def pytest_sessionstart():\n"
        "    print([name for name in sys.modules if name.startswith(('polhode.', 'numba'))])\n"
    )
    (folder / "test_mine.py").write_text(
        "def test_fixtures(polhode_level, polhode_replay):\n"
        "    app = polhode_level('pucks.yaml', inputs='pucks.inputs.yaml')\n"
        "    app.tick(20)\n"
        "    assert polhode_replay('a.replay').hash == app.hash()\n"
    )
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "['polhode.pytest_plugin']" in run.stdout
    assert "expected speed below 2, but found 10" in run.stdout
    assert "1 failed, 3 passed" in run.stdout

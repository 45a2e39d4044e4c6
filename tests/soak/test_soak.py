"""A few of the soak test's rooms and of the fuzzer's files. CI runs them again with bounds checks on."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from polhode.ecs import ForceAccumulator, RigidBody, Stage, Transform

ROOT = Path(__file__).parents[2]


@pytest.fixture
def watch(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from harness import rooms
    from harness.watch import Watch

    return lambda seed, twin=None: Watch(
        getattr(rooms, twin)(rooms.random_room(seed)) if twin else rooms.random_room(seed)
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_random_room_stays_sound(watch, seed):
    assert watch(seed).soak(12) is None


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(235, id="a light body is welded to a hub and roped to a heavy one"),
        pytest.param(322, id="a tiny body whirls at the end of a rod"),
        pytest.param(865, id="a heavy ball rolls onto a crumb"),
        pytest.param(996, id="a whirling cone strikes a mesh"),
        pytest.param(1289, id="a light link bears two heavy bodies at their limits"),
        pytest.param(1960, id="a light body with locks is squeezed"),
        pytest.param(77, id="two links of one hinge are wedged against each other"),
        pytest.param(22, id="a blow spins a link by radians in a sub-step"),
        pytest.param(153, id="a whirling light link bounces off a heavy body"),
    ],
)
def test_a_hard_room_stays_sound(watch, seed):
    assert watch(seed).run_to(150) is None


@pytest.mark.parametrize("seed", [24, 34, 43, 64, 108])
def test_a_violent_machine_stays_sound_and_its_ideal_twin_keeps_its_energy(watch, seed):
    assert watch(seed).run_to(400) is None
    assert watch(seed, "ideal_room").conserve(2) is None


@pytest.mark.parametrize("seed", [80, 250, 286, 418])
def test_a_chain_that_snaps_taut_within_a_tick_keeps_its_energy(watch, seed):
    assert watch(seed, "ideal_room").conserve(3) is None


@pytest.mark.parametrize("seed", range(4))
def test_overlaps_and_edits_in_play_blow_nothing_up(watch, seed):
    assert watch(seed, "crowded_room").meddle(2, seed) is None


@pytest.mark.parametrize("integrator", ["rk4", "semi_implicit"])
@pytest.mark.parametrize("seed", [3, 11])
def test_other_integrators_make_no_energy_among_contacts(watch, seed, integrator):
    room = watch(seed)
    room.app.world.settings.integrator = integrator
    assert room.run_to(120) is None


def test_the_watch_notices_a_loss_of_energy(watch):
    room = watch(24, "ideal_room")
    room.bodies[RigidBody].linear_damping = 0.05
    assert room.conserve(2).kind == "ideal energy"


def test_the_watch_notices_an_escape_and_energy_from_nowhere(watch):
    room = watch(1)
    next(iter(room.bodies))[Transform].position = (0, -1000, 0)
    assert room.soak(12).kind == "escape"

    room = watch(1)
    assert not room.room.driven

    @room.app.system(Stage.FORCES)
    def lift(_):
        room.bodies[ForceAccumulator].force += room.mass[:, None] * (0, 100, 0)

    assert room.soak(12).kind == "energy"


@pytest.mark.parametrize("kind", ["level", "inputs", "snapshot", "replay"])
def test_a_spoilt_file_gives_a_clear_error_or_plays_on(kind):
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), kind, "0", "60"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-200:] + done.stderr
    tally = json.loads(done.stdout.splitlines()[-1])
    assert tally["accepted"] and tally["refused"]

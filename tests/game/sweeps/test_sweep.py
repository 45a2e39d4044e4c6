"""Sweeps give the same rows wherever they run, and lose nothing on the way."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from polhode.ecs import Plugin, Stage, Transform
from polhode.game import Input, InputScript, Outcome, load_app, sweep
from polhode.game.cli import main
from polhode.game.sweeps.workers import Failure, spread

LEVEL = """
entities:
  - {name: ball, rigid_body: {}, collider: {shape: hull, file: four.obj}}
"""
GRID = {"settings.gravity.y": [-1, -2, -4], "ball.collider.scale": [1, 2, 0]}
OPTIONS = {"ticks": 60, "measures": ["ball.position.y", "ball.rigid_body.mass"]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drop.yaml").write_text(LEVEL)
    Path("four.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    return tmp_path


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def test_rows_match_closed_forms_and_single_runs():
    rows = sweep("drop.yaml", GRID, workers=1, **OPTIONS)
    assert [(row["settings.gravity.y"], row["ball.collider.scale"]) for row in rows[:4]] == [
        (-1, 1), (-1, 2), (-1, 0), (-2, 1),
    ]  # fmt: skip
    for row in rows:
        if row["ball.collider.scale"] == 0:
            assert "scale must not be 0" in row["error"]
            assert row["hash"] is None
            continue
        assert row["ball.position.y"] == pytest.approx(row["settings.gravity.y"] / 2)
        assert row["ball.rigid_body.mass"] == pytest.approx(1000 / 6 * row["ball.collider.scale"] ** 3)
        app = load_app("drop.yaml", overrides={key: row[key] for key in GRID})
        app.tick(60)
        assert (row["hash"], row["error"]) == (app.hash(), None)


class Race(Plugin):
    """Won once the ball has fallen a metre, if `ready` is held."""

    def build(self, app):
        @app.system(Stage.EVENTS)
        def judge(world):
            if world["ball"][Transform].position[1] < -0.999 and world.resource(Input).held("ready"):
                world.resource(Outcome).result = "won"


def test_inputs_plugins_seeds_and_the_time_to_win():
    options = {"seconds": 1.5, "seeds": 2, "measures": ["time_to_win"], "plugins": [Race()], "workers": 1}
    rows = sweep(
        "drop.yaml", {"settings.gravity.y": [0, -2]}, inputs=InputScript([{"at": 0, "ready": 1}]), **options
    )
    found = [(row["settings.seed"], row["outcome"], row["time_to_win"]) for row in rows]
    assert found == [(0, None, None), (1, None, None), (0, "won", 1), (1, "won", 1)]


def interrupt_at(count):
    def progress(done, total):
        if done >= count:
            raise KeyboardInterrupt

    return progress


def test_an_interrupted_sweep_carries_on_unless_the_level_has_changed():
    def finish():
        seen = []
        rows = sweep(
            "drop.yaml", GRID, output="o.csv", workers=1, progress=lambda n, _: seen.append(n), **OPTIONS
        )
        assert not Path("o.csv.partial").exists()
        return seen[0], rows, Path("o.csv").read_bytes()

    def begin():
        with pytest.raises(KeyboardInterrupt):
            sweep("drop.yaml", GRID, output="o.csv", workers=1, progress=interrupt_at(5), **OPTIONS)

    _, *unbroken = finish()
    begin()
    assert Path("o.csv").read_bytes() == unbroken[1]
    journal = Path("o.csv.partial")
    journal.write_bytes(journal.read_bytes()[:-9])  # as if a crash had cut the last line
    assert finish() == (3, *unbroken)  # of five runs one had failed, and one was cut
    begin()
    Path("four.obj").write_text(Path("four.obj").read_text().replace("v 1 0 0", "v 2 0 0"))
    assert finish()[0] == 0


def test_the_command_line(capsys):
    sets = ["ball.rigid_body.velocity=[1,0,0],[2,0,0]", "settings.air_density=0.1..0.3:3", "name==cmd"]
    flags = [
        "--ticks",
        "60",
        "--measure",
        "ball.position.x,ball.velocity",
        "-o",
        "o.csv",
        "--plot",
        "o.png",
        "--workers",
        "1",
    ]
    assert main(["sweep", "drop.yaml", *(f"--set={one}" for one in sets), *flags]) == 0
    rows = read_csv("o.csv")
    assert [row["settings.air_density"] for row in rows] == ["0.1", "0.2", "0.3"] * 2
    assert [float(row["ball.position.x"]) for row in rows] == pytest.approx([1, 1, 1, 2, 2, 2])
    assert (rows[0]["ball.rigid_body.velocity"], rows[0]["name"], rows[0]["outcome"]) == (
        "[1, 0, 0]",
        "'=cmd",
        "",
    )
    assert Path("o.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "nothing to sweep"),
        ("--set bal.rigid_body.mass=1,2", "did you mean 'ball'?"),
        ("--set settings.seed=", "no values"),
        ("--set settings.seed=1..999999999999", "limit of 100,000 runs"),
        ("--set settings.air_density=0..0.5", "how many"),
        ("--seeds 2 --measure ball.rigid_body.mas", "did you mean 'mass'?"),
        ("--seeds 2 --measure ball.position.q", "x, y, z"),
        ("--seeds 2 --measure time_to_wn", "did you mean 'time_to_win'?"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused(flags, cause, capsys):
    assert main(["sweep", "drop.yaml", "-o", "o.csv", *flags.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("o.csv").exists()


DYING = """
import os, pathlib

def square(n):
    marker = pathlib.Path(__file__).with_name("died")
    if n == 3 or (n == 1 and not marker.exists()):
        marker.touch()
        os._exit(1)
    return n * n // n * n
"""


def test_a_killed_workers_job_is_tried_again(folder, monkeypatch):
    Path("dying.py").write_text(DYING)
    monkeypatch.syspath_prepend(folder)
    from dying import square

    results = dict(spread(square, range(5), workers=2))
    assert [results[n] for n in (1, 2, 4)] == [1, 4, 16]
    assert isinstance(results[0], Failure)
    assert "ZeroDivisionError" in results[0].message
    assert "died" in results[3].message


# Dask finds its own address by a route to a public one unless it is told, and serves HTTP on every interface.
WORKER = """
import asyncio, sys
from distributed import Worker
from distributed.comm.inproc import global_manager
global_manager._ip = "127.0.0.1"

async def work():
    options = dict(host="127.0.0.1", dashboard=False, dashboard_address="127.0.0.1:0", nthreads=1)
    async with Worker(sys.argv[1], local_directory=".", death_timeout=60, **options) as worker:
        await worker.finished()

asyncio.run(work())
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, and its two worker processes."""
    distributed = pytest.importorskip("distributed")
    from distributed.comm.inproc import global_manager

    global_manager._ip = "127.0.0.1"
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=0, protocol="tcp", **options) as scheduler:
        command = [sys.executable, "-c", WORKER, scheduler.scheduler_address]
        elsewhere = tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_polhode_test_gives_the_same_results_on_a_cluster(cluster, capsys):
    Path("drop.yaml").write_text(LEVEL + "expect: [{at: 1, entity: ball, speed: {above: 9}}]")
    Path("slow.yaml").write_text(LEVEL + "expect: [{at: 1, entity: ball, speed: {below: 9}}]")
    Path("unread.yaml").write_text("entities: [")
    assert main(["run", "drop.yaml", "--ticks", "9", "--record", "drop.replay"]) == 0
    results = []
    for flag in ("--workers=1", f"--scheduler={cluster[0]}"):
        capsys.readouterr()
        assert main(["test", ".", "--json", flag]) == 2
        results.append(json.loads(capsys.readouterr().out))
    assert results[0] == results[1]
    assert [result["status"] for result in results[1]] == ["passed", "passed", "failed", "error"]


def test_a_pool_and_a_cluster_that_loses_a_worker_give_the_same_file(cluster):
    address, workers = cluster
    sweep("drop.yaml", GRID, seeds=4, output="here.csv", workers=1, **OPTIONS)
    sweep("drop.yaml", GRID, seeds=4, output="pool.csv", workers=2, **OPTIONS)

    def meddle(done, total):
        if done == 0:  # from here on, workers could not read the level's files if they tried
            Path("drop.yaml").unlink()
            Path("four.obj").unlink()
        if done == 2:
            workers[0].kill()

    sweep("drop.yaml", GRID, seeds=4, output="cluster.csv", scheduler=address, progress=meddle, **OPTIONS)
    assert Path("here.csv").read_bytes() == Path("pool.csv").read_bytes() == Path("cluster.csv").read_bytes()
    assert sum(not row["error"] for row in read_csv("cluster.csv")) == 24

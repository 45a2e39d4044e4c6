"""`polhode run`, and what it writes."""

import csv
import json
import signal
import time

import numpy as np
import pytest

from polhode.ecs import App, Stage
from polhode.game.cli import main
from polhode.game.gameplay.runner import run_ticks

THROW = """
entities:
  - {name: floor, transform: {position: [0, -50, 0]}, collider: {shape: plane}}
  - {name: post, rigid_body: {kind: static}}
  - {name: "=ball", rigid_body: {velocity: [3, 4, 0]}, collider: {shape: sphere, radius: 0.5}}
  - {name: "[b]lift $_$", rigid_body: {kind: kinematic, angular_velocity: [0, 1, 0]}}
  - {transform: {position: [9, 9, 9]}, rigid_body: {}}
"""
PLUGIN = """
import signal
from polhode.ecs import Component, Plugin, Stage

class Fuse(Component):
    ticks: int = 1
    interrupts: bool = False

class Fuses(Plugin):
    def build(self, app):
        app.register(Fuse)

        @app.system(Stage.GAMEPLAY)
        def burn(world):
            for entity in world.query(Fuse):
                if entity[Fuse].ticks == world.tick + 1:
                    signal.raise_signal(signal.SIGINT) if entity[Fuse].interrupts else entity.despawn()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "throw.yaml").write_text(THROW)
    (tmp_path / "fuses.py").write_text(PLUGIN)
    return tmp_path


def run(capsys, flags, status=0):
    assert main(["run", "throw.yaml", "--json", *flags.split()]) == status
    return json.loads(capsys.readouterr().out)


def test_a_trace_follows_the_named_bodies_that_can_move(capsys):
    result = run(capsys, "--seconds 1 --every 7 --trace t.npz --set settings.tick_rate=30")
    assert (result["tick"], result["time"], result["outcome"]) == (30, 1, None)
    assert result["ms_per_tick"] > 0
    with np.load("t.npz") as trace:
        t = trace["time"]
        assert trace["names"].tolist() == ["=ball", "[b]lift $_$"]
        assert t == pytest.approx(np.arange(0, 30, 7) / 30)
        assert trace["position"][:, 0] == pytest.approx(np.stack([3 * t, 4 * t - 4.905 * t * t, 0 * t], 1))
        assert trace["velocity"][:, 0, 1] == pytest.approx(4 - 9.81 * t)
        assert trace["rotation"][:, 1, 1] == pytest.approx(np.sin(t / 2), abs=1e-4)
        assert trace["angular_velocity"].shape == (5, 2, 3)


def test_a_csv_trace_has_the_same_numbers_and_no_formulas(capsys, folder):
    hashes = {
        run(capsys, f"--ticks 5 {flag}")["hash"] for flag in ("--trace t.npz", "--trace T.CSV", "--profile")
    }
    assert len(hashes) == 1
    rows = list(csv.DictReader((folder / "T.CSV").read_text().splitlines()))
    assert [row["name"] for row in rows[:2]] == ["'=ball", "[b]lift $_$"]
    with np.load("t.npz") as trace:
        assert [float(row["vy"]) for row in rows] == trace["velocity"][:, :, 1].ravel().tolist()


def test_a_plugin_brings_its_components_and_a_despawned_body_leaves_nan(capsys):
    run(capsys, "--ticks 4 --plugin fuses:Fuses --set entities.2.fuse.ticks=3 --trace t.npz")
    with np.load("t.npz") as trace:
        assert np.isnan(trace["position"][:, :, 0]).tolist() == [[gone, False] for gone in (0, 0, 0, 1, 1)]


def test_ctrl_c_keeps_what_was_run(capsys):
    handler = signal.getsignal(signal.SIGINT)
    flags = "--plugin fuses.py:Fuses --set post.fuse.ticks=3 --set post.fuse.interrupts=true --trace t.npz"
    assert run(capsys, flags, status=130)["tick"] == 3
    assert signal.getsignal(signal.SIGINT) is handler
    with np.load("t.npz") as trace:
        assert len(trace["time"]) == 4


def test_the_summary_profile_and_plot(capsys, folder):
    assert main(["run", "throw.yaml", "--ticks", "60", "--profile", "--plot", "p.svg"]) == 0
    out = capsys.readouterr().out
    assert ["=ball", "3.000", "-0.905", "0.000", "6.539"] in [line.split() for line in out.splitlines()]
    assert "[b]lift" in out
    assert "gravity" in out
    assert "[b]lift $_$" in (folder / "p.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--ticks 1 --seconds 1", "not both"),
        ("--ticks -1", "--ticks"),
        ("--seconds inf", "ticks long"),
        ("--every 0", "--every"),
        ("--threads 9999", "threads"),
        ("--trace t.txt", ".npz or .csv"),
        ("--trace missing/t.npz", "folder does not exist"),
        ("--trace t.npz --ticks 900000000", "limit of 4 GiB"),
        ("--plot p.bmp", ".png"),
        ("--set settings.seed", "KEY=VALUE"),
        ("--set settings.gravity=[0,1", "--set settings.gravity"),
        ("--set settings.sed=1", "did you mean 'seed'?"),
        ("--set post.fuse.ticks=3", "--plugin"),
        ("--plugin fuses", "MODULE:NAME"),
        ("--plugin fuses:Fuse", "no subclass or instance of Plugin"),
        ("--plugin absent_module:Fuses", "no module"),
    ],
)
def test_bad_usage_exits_with_2_and_loses_nothing(flags, cause, capsys, folder):
    (folder / "t.npz").write_text("precious")
    assert main(["run", "throw.yaml", *flags.split()]) == 2
    out, err = capsys.readouterr()
    assert cause in err
    assert not out
    assert (folder / "t.npz").read_text() == "precious"


def test_events_name_their_entities(capsys, folder):
    (folder / "throw.yaml").write_text("""
    entities:
      - name: ball
        transform: {position: [0, 5.405, 0]}
        rigid_body: {}
        collider: {shape: sphere, radius: 0.5}
      - {name: gate, transform: {position: [0, 3, 0]}, collider: {shape: box, size: 1, sensor: true}}
      - collider: {shape: plane}
    """)
    events = run(capsys, "--ticks 90 --events")["events"]
    *crossings, landing = events
    assert [(it["kind"], it["a"], it["b"]) for it in crossings] == [
        ("sensor_enter", "gate", "ball"),
        ("sensor_exit", "gate", "ball"),
    ]
    assert (landing["kind"], {landing["a"], landing["b"]}) == ("contact_begin", {"ball", None})
    falls = np.array([1.405, 3.405, 4.905])
    assert [it["tick"] for it in events] == pytest.approx(60 * np.sqrt(falls / 4.905), abs=2)


def test_only_ticks_are_timed(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def taking(seconds):
        return lambda _: now.append(now.pop() + seconds)

    app = App()
    app.add_system(Stage.GAMEPLAY, taking(0.25))
    app.before_tick.append(taking(1))
    app.after_tick.append(taking(1))
    assert run_ticks(app, 4, [taking(1)]) == 250

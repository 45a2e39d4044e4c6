"""Brings stored results up to date with the physics: golden hashes, bundled replays and, if asked, fixtures.

python tools/record.py                 after raising PHYSICS_VERSION in systems/state/version.py
python tools/record.py marble          only that bundled level's replay, after editing it or its pilot
python tools/record.py --unreleased    while no release has had this physics version
python tools/record.py --fixtures      once for each new file format, or new kind of state
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from pilots import PILOTS, fly

from polhode.ecs import App, RigidBody, Transform
from polhode.game import Controls, InputScript, Outcome, Recorder, load_app, save_snapshot
from polhode.game.replay.container import FORMAT_VERSION
from polhode.game.support.files import replacing, write_file
from polhode.levels import Level, bundled_levels, load_level
from polhode.systems.state.version import PHYSICS_VERSION

TESTS = Path(__file__).resolve().parent.parent / "tests"
SCENES = TESTS / "game" / "replay" / "scenes"
GOLDEN = TESTS / "game" / "replay" / "golden.json"

GOLDEN_TICKS = 240
# Each scene runs as it is, and the first also with these settings.
VARIANTS = ("euler", "semi_implicit", "rk4")
FIXTURE_TICKS = (100, 240)  # of the snapshot, and of the replay's end
AFTERMATH_SECONDS = 1.5  # so that a replay does not end in the instant of winning


def scripted(level: Level) -> tuple[App, InputScript]:
    assert level.path is not None
    inputs = level.path.with_suffix(".inputs.yaml")
    app, script = load_app(level), InputScript.read(inputs) if inputs.exists() else InputScript([])
    Controls.of(app).play(script)
    return app, script


def golden_runs() -> dict[str, Level]:
    paths = sorted(path for path in SCENES.glob("*.yaml") if not path.name.endswith(".inputs.yaml"))
    runs = {path.stem: load_level(path) for path in paths}
    return runs | {
        f"flight with {name}": runs["flight"].with_overrides({"settings.integrator": name})
        for name in VARIANTS
    }


def golden_hash(level: Level) -> str:
    app, _ = scripted(level)
    app.tick(GOLDEN_TICKS)
    return app.hash()


def update_golden(path: Path, hashes: dict[str, str], *, unreleased: bool) -> None:
    old = json.loads(path.read_text()) if path.exists() else {"physics_version": 0, "hashes": {}}
    changed = [name for name, value in old["hashes"].items() if hashes.get(name) != value]
    if changed and not unreleased and old["physics_version"] >= PHYSICS_VERSION:
        raise ValueError(
            f"the results of {', '.join(changed)} have changed, but the physics version has not risen. "
            "If that is meant, raise PHYSICS_VERSION in systems/state/version.py, or give --unreleased if "
            "no release has had this version"
        )
    write_file(path, json.dumps({"physics_version": PHYSICS_VERSION, "hashes": hashes}, indent=2) + "\n")


def record_level(path: Path) -> str:
    """Write NAME.inputs.yaml and NAME.replay as its pilot plays. Unless that wins, the old ones stay."""
    level = load_level(path)
    app = load_app(level)
    world, outcome = app.world, app.world.resource(Outcome)
    with replacing(path.with_suffix(".replay")) as scratch, Recorder(app, scratch, level=level):
        entries = fly(app, PILOTS[path.stem](world))
        if outcome.result != "won":
            state = f"lost ({outcome.reason})" if outcome.result else "undecided"
            raise ValueError(f"{path.stem} is {state} at {world.time:g} s: mend its pilot in tools/pilots.py")
        app.tick(round(AFTERMATH_SECONDS / world.dt))
    rows = (", ".join(f"{name}: {value}" for name, value in entry.items()) for entry in entries)
    heading = f"# Key presses that win {path.name}. Written by tools/record.py.\n"
    write_file(path.with_suffix(".inputs.yaml"), heading + "".join(f"- {{{row}}}\n" for row in rows))
    size = path.with_suffix(".replay").stat().st_size
    return f"{path.stem}: won, {world.time:.1f} s, {size / 1000:.0f} kB"


def write_fixtures(folder: Path) -> None:
    """The files that every later release must open, and in plain JSON, what it must find in them."""
    for source in SCENES.glob("everything.*"):
        shutil.copy(source, folder)
    level = load_level(folder / "everything.yaml")
    app, _ = scripted(level)
    facts = {}
    with Recorder(app, folder / "everything.replay", level=level):
        for name, tick in zip(("snapshot", "replay"), FIXTURE_TICKS, strict=True):
            app.tick(tick - app.world.tick)
            if name == "snapshot":
                save_snapshot(app, folder / "everything.snapshot", level=level)
            named = [entity for entity in app.world if entity.name]
            facts[name] = {
                "tick": tick,
                "hash": app.hash(),
                "positions": {e.name: e[Transform].position.tolist() for e in named if Transform in e},
                "components": {
                    e.name: " ".join(k for k, kind in app.components.items() if kind in e) for e in named
                },
            }
            if name == "snapshot":  # a change between ticks, so that the replay has a patch
                app.world.spawn(Transform((0, 99, 0)), RigidBody(velocity=(1, 0, 0)), name="latecomer")
    write_file(folder / "facts.json", json.dumps({"physics_version": PHYSICS_VERSION, **facts}) + "\n")


def update_fixtures(*, unreleased: bool) -> Path:
    folder = TESTS / "fixtures" / f"format-{FORMAT_VERSION}" / f"physics-{PHYSICS_VERSION}"
    if folder.exists() and not unreleased:
        raise ValueError(f"{folder} exists, and files that a release has written must never change")
    with tempfile.TemporaryDirectory() as scratch:
        write_fixtures(Path(scratch))
        shutil.copytree(scratch, folder, dirs_exist_ok=True)
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("levels", nargs="*", help="record only these bundled levels, and nothing else")
    parser.add_argument("--unreleased", action="store_true", help="this physics version may still change")
    parser.add_argument("--fixtures", action="store_true", help="also write the stored files")
    parser.add_argument("--no-replays", action="store_true", help="leave the bundled replays as they are")
    options = parser.parse_args()
    levels = {name: path for name, path in bundled_levels().items() if name in PILOTS}
    if unknown := set(options.levels) - set(levels):
        parser.error(f"no bundled level with a pilot is named {', '.join(sorted(unknown))}")
    failures = []
    try:
        if not options.levels:
            hashes = {name: golden_hash(level) for name, level in golden_runs().items()}
            update_golden(GOLDEN, hashes, unreleased=options.unreleased)
            print(f"golden hashes: {len(hashes)}, for physics version {PHYSICS_VERSION}")
        if options.fixtures:
            print(f"fixtures: {update_fixtures(unreleased=options.unreleased)}")
    except ValueError as error:
        parser.exit(1, f"{error}\n")
    for name in () if options.no_replays else options.levels or levels:
        try:
            print(record_level(levels[name]), flush=True)
        except ValueError as error:
            failures.append(name)
            print(error, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

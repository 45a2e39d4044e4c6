"""Gives the readers damaged and hostile files, and then plays on with whatever they accept.

    python tests/soak/fuzz.py level|inputs|snapshot|replay FIRST_SEED COUNT [-v]

Each case must end in a result or in a ValueError of Polhode's own. Snapshots and replays have right
checksums, so that their content reaches the kernels: run with NUMBA_BOUNDSCHECK=1 to see any index that
strays. Each seed is printed before its case, so the last line tells which one crashed or hung.
"""

import copy
import faulthandler
import json
import linecache
import math
import random
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import polhode.game
from polhode.ecs import App, RigidBody, Transform
from polhode.game import Controls, GamePlugin, InputScript, Recorder, Replay, ReplayPlayer, load_app
from polhode.game.replay.codec import StoredValue
from polhode.game.replay.container import Writer, read_records
from polhode.geometry import Box, Sphere
from polhode.levels import Level, bundled_levels, level_schema
from polhode.levels.yaml.reading import Document
from polhode.systems import Collider, cast_ray, overlapping

SCENE = Path(__file__).parents[1] / "game" / "replay" / "scenes" / "everything.yaml"
PATIENCE_SECONDS = 120  # for one case, on a busy machine

REALS = (0.0, -1.0, 0.5, 3.0, 1e-300, 1e-30, 1e-9, 1e6, 1e12, -1e12, 1e30, 1e38, 1e200, 1.7e308, -1.7e308)
WHOLES = (0, 1, -1, 2, 3, 7, 8, 64, 127, -128, 1000, 2**31 - 1, -(2**31), 2**32, 2**32 + 1, 2**62, -(2**63))
ODDITIES = (None, True, 2**70, "", "ball", "no", "\ud800", "{i}", "=1+1", [], [[]], [0, 0, 0], [1, 2], {})
PIECES = (*"{}[]:,-#&*!'\"\t\n \0|>?%@`", "1e999", "9" * 400, "-1", "null", "~", "<<", "*a", "&a ", "\n---\n")


def places(node):
    """Every container and key within plain data."""
    node = node.data if isinstance(node, StoredValue) else node
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def editable(node):
    """A deep copy in which tuples are `Row`s, which `places` can enter."""
    if isinstance(node, StoredValue):
        return StoredValue(node.kind, node.digest, editable(node.data))
    if isinstance(node, dict):
        return {key: editable(item) for key, item in node.items()}
    if isinstance(node, list | tuple):
        return (Row if isinstance(node, tuple) else list)(map(editable, node))
    return copy.copy(node)


class Row(list):
    pass


def storable(node):
    if isinstance(node, StoredValue):
        return StoredValue(node.kind, node.digest, storable(node.data))
    if isinstance(node, dict):
        return {key: storable(item) for key, item in node.items()}
    if isinstance(node, list):
        return (tuple if isinstance(node, Row) else list)(map(storable, node))
    return node


def spoil_cells(cells, chance):
    """One cell or all of them get an extreme value, a neighbour's value, or one that is just off."""
    where = tuple(chance.randrange(side) for side in cells.shape) if chance.random() < 0.8 else ...
    other = chance.choice(cells.ravel().tolist())
    extremes = (*REALS, math.nan, math.inf) if cells.dtype.kind == "f" else WHOLES
    value = chance.choice((chance.choice(extremes), chance.choice(extremes), other, other + 1, other - 1))
    with np.errstate(all="ignore"):
        cells[where] = np.array(value if cells.dtype.kind == "f" else max(value, -(2**63))).astype(
            cells.dtype
        )


def spoil_table(table, chance):
    """The engine's tables are stored as bytes with a layout: spoil one field of them."""
    name, offset, size = chance.choice(table["layout"].data["fields"])
    dtype = chance.choice([kind for kind in ("i4", "i4", "f4", "f8") if size % int(kind[1]) == 0] or ["i1"])
    cells = table["bytes"][:, offset : offset + size].copy()
    spoil_cells(cells.view(dtype), chance)
    table["bytes"][:, offset : offset + size] = cells
    return name


def spoil_record(record, chance):
    spots = list(places(record))
    arrays = [(node, key) for node, key in spots if isinstance(node[key], np.ndarray) and node[key].size]
    tables = [node for node, key in arrays if key == "bytes"]
    wholes = [(node, key) for node, key in arrays if node[key].dtype.kind != "f"]
    way = chance.random()
    if tables and way < 0.3:
        return spoil_table(chance.choice(tables), chance)
    if arrays and way < 0.75:
        node, key = chance.choice(wholes if wholes and way < 0.55 else arrays)
        if chance.random() < 0.1 and node[key].ndim:
            node[key] = chance.choice(
                (node[key][:-1], node[key][:0], np.repeat(node[key], 2, 0), node[key].T)
            )
        else:
            spoil_cells(node[key], chance)
        return key
    node, key = chance.choice(spots)
    same_type = {int: WHOLES, float: (*REALS, math.nan)}.get(type(node[key]), ODDITIES)
    if chance.random() < 0.15:
        del node[key]
    else:
        node[key] = chance.choice(chance.choice((same_type, same_type, ODDITIES, WHOLES)))
    return key


def invented(schema, names, chance):
    """A value that fits the schema of levels, more or less, and lies at its extremes."""
    while options := schema.get("anyOf"):
        schema = chance.choice(options)
    kind = schema.get("type")
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if keys := schema.get("properties"):
        chosen = dict.fromkeys([*schema.get("required", ()), *chance.choices(list(keys), k=2)])
        return {key: invented(keys[key], names, chance) for key in chosen}
    if kind == "array":
        count = schema.get("minItems") or chance.randrange(4)
        return [invented(schema.get("items", {}), names, chance) for _ in range(count)]
    if kind == "number":
        return chance.choice((*REALS, *(1.0, 2.0, 0.25) * 4))
    return chance.choice({"integer": WHOLES, "boolean": (True, False)}.get(str(kind), names))


def mangled(text, chance):
    start = chance.randrange(len(text))
    return text[:start] + chance.choice(PIECES) + text[start + chance.randrange(4) :]


def spoil_value(data, chance):
    node, key = chance.choice(list(places(data)))
    is_number = type(node[key]) in (int, float) and chance.random() < 0.8
    node[key] = chance.choice(REALS if is_number else (*ODDITIES, *WHOLES))
    return f"{key}: {node[key]!r}"


def play_on(app, chance):
    """Reach every kind of kernel: ticks, queries, a spawn, a despawn and a restore."""
    world, saved = app.world, app.snapshot()
    app.tick(2)
    cast_ray(world, (0, 30, 0), (0, -1, 0))
    overlapping(world, Sphere(20), (0, 0, 0))
    world.spawn(Transform((0, 0.5, 0)), RigidBody(), Collider(Box(2)))
    for entity in chance.sample(list(world), min(3, len(world))):
        entity.despawn()
    world.settings.gravity = (0, -9, 1)  # wakes everything
    app.tick(2)
    app.restore(saved)
    app.tick()


class Cases:
    def __init__(self, kind, folder):
        self.file = folder / f"bad.{kind}"
        if kind == "level":
            self.levels = [(path, Document.read(path)) for path in (SCENE, *bundled_levels().values())]
            self.schema = level_schema(App(GamePlugin()))
        elif kind != "inputs":
            app, sound = load_app(SCENE), folder / "sound"
            Controls.of(app).play(InputScript([{"tick": 59, "tap": "jump", "move_x": 1}]))
            app.tick(58)
            with Recorder(app, sound):
                app.tick(2)
                app.world["ball"].despawn()  # so that the replay has an edit
                app.tick(2)
            if kind == "snapshot":
                polhode.game.save_snapshot(app, sound)
            self.records, self.sound = list(read_records(sound, kind)), sound

    def level(self, chance, tell):
        path, document = self.levels[0] if chance.random() < 0.6 else chance.choice(self.levels)
        data, way = editable(document.data), chance.random()
        names = [entity["name"] for entity in data["entities"] if "name" in entity]
        if way < 0.4:
            tell(spoil_value(data, chance))
        elif way < 0.75:
            key, schema = chance.choice(list(self.schema["definitions"]["entity"]["properties"].items()))
            entity, value = chance.choice(data["entities"]), invented(schema, names, chance)
            mergeable = isinstance(value, dict) and isinstance(entity.get(key), dict)
            entity[key] = entity[key] | value if mergeable else value
            tell(entity)
        elif way < 0.85:
            key = chance.choice(("settings", "expect"))
            data[key] = invented(self.schema["properties"][key], names, chance)
            tell(data[key])
        text = json.dumps(data) if way < 0.85 else mangled(document.text, chance)
        app = App(GamePlugin())
        problems = Level(text, folder=path.parent).check(app)
        if errors := [problem for problem in problems if not problem.warning]:
            assert all(problem.line for problem in errors), errors
            raise ValueError(errors[0].message)
        play_on(app, chance)

    def inputs(self, chance, tell):
        document = Document.read(SCENE.with_suffix(".inputs.yaml"))
        data = editable(document.data)
        tell(spoil_value(data, chance))
        self.file.write_text(chance.choice((json.dumps(data), mangled(document.text, chance))), "utf-8")
        app = App()
        Controls.of(app).play(InputScript.read(self.file))
        app.tick(100)

    def snapshot(self, chance, tell):
        self._write_spoilt("snapshot", chance, tell)
        app = App(GamePlugin())
        before = app.hash()
        try:
            polhode.game.load_snapshot(app, self.file)
        except ValueError:
            assert app.hash() == before
            raise
        play_on(app, chance)

    def replay(self, chance, tell):
        self._write_spoilt("replay", chance, tell)
        replay = Replay.read(self.file)
        assert str(replay.verify(rewind_every=chance.choice((None, 3))))
        if divergence := replay.diff(Replay.read(self.sound)):
            assert divergence.describe("bad against sound")
        player = ReplayPlayer(replay)
        player.seek(replay.last_tick)
        player.seek(replay.first_tick + 1)

    def _write_spoilt(self, kind, chance, tell):
        records = editable(self.records)
        for _ in range(chance.choice((1, 1, 1, 2))):
            tell(spoil_record(chance.choice(records), chance))
        with self.file.open("wb") as file:
            writer = Writer(file, kind, effort=0)
            for record in records:
                writer.write(storable(record))


def is_deliberate(error):
    """Whether a `raise` outside any library made it; NumPy's ValueErrors tell a user nothing."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    line = linecache.getline(frame.filename, frame.lineno)
    return isinstance(error, ValueError) and "raise" in line and "numpy" not in frame.filename


def main(kind, first, count, verbose):
    tally = Counter()
    tell = (lambda news: print(f"  {news!a:.300}", flush=True)) if verbose else id
    with tempfile.TemporaryDirectory() as folder:
        App(GamePlugin()).prepare(everything=kind != "inputs")
        case = getattr(Cases(kind, Path(folder)), kind)
        warnings.simplefilter("error", RuntimeWarning)
        for seed in range(first, first + count):
            print(f"seed {seed}", flush=True)
            faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
            try:
                case(random.Random(seed), tell)
                tally["accepted"] += 1
            except Exception as error:
                tell(f"{type(error).__name__}: {error}")
                tally["refused" if is_deliberate(error) else "failed"] += 1
                if not is_deliberate(error):
                    print(f"{kind} {seed} failed:\n{traceback.format_exc(-3)}", file=sys.stderr)
    print(json.dumps(tally))
    return int(tally["failed"] > 0)


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), "-v" in sys.argv))

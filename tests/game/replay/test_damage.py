"""Whatever is done to a file, reading it gives a clear error or a right result."""

import json
import random
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest

from polhode.ecs import App
from polhode.game import Controls, GamePlugin, InputScript, Recorder, Replay, load_snapshot, save_snapshot
from polhode.game.replay import container as _container
from polhode.game.replay.codec import Packer, Unpacker
from polhode.levels import LevelError, load_level

SCENES = Path(__file__).parent / "scenes"
ODDITIES = (
    None,
    True,
    -1,
    0,
    1,
    2**31,
    2**70,
    0.5,
    "",
    "Hull",
    [],
    [[]],
    {},
    {"d": {}},
    {"t": []},
    {"r": 0},
    {"=": 0},
)


@pytest.fixture(scope="module")
def sound(record_tool, tmp_path_factory):
    """A short replay and a snapshot, both taken when much is touching."""
    folder = tmp_path_factory.mktemp("sound")
    app, _ = record_tool.scripted(load_level(SCENES / "everything.yaml"))
    app.tick(58)
    with Recorder(app, folder / "replay"):
        app.tick(4)
    save_snapshot(app, folder / "snapshot")
    return folder


def use(kind, path, app):
    if kind == "replay":
        verdict = Replay.read(path).verify(app=app)
        assert repr(verdict)
        return
    before = app.hash()
    try:
        load_snapshot(app, path)
    except ValueError:
        assert app.hash() == before
        raise


@pytest.mark.parametrize("kind", ["replay", "snapshot"])
def test_every_flipped_bit_is_noticed(sound, tmp_path, kind):
    whole, chance, app = (sound / kind).read_bytes(), random.Random(0), App(GamePlugin())
    for place in [*range(48), *chance.sample(range(len(whole)), 60), *range(len(whole) - 70, len(whole))]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << chance.randrange(8)
        (tmp_path / "bad").write_bytes(damaged)
        with pytest.raises(ValueError, match=r"bad: .*(damaged|not a Polhode)"):
            use(kind, tmp_path / "bad", app)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(packed, chance):
    (length,) = struct.unpack_from("<I", packed)
    tree, blobs = json.loads(packed[4 : 4 + length]), packed[4 + length :]
    node, key = chance.choice(list(places(tree)))
    if chance.random() < 0.25:
        del node[key]
    else:
        node[key] = chance.choice(ODDITIES)
    text = json.dumps(tree).encode()
    return struct.pack("<I", len(text)) + text + blobs


@pytest.mark.parametrize(("kind", "cases"), [("replay", 60), ("snapshot", 120)])
def test_wrong_content_under_right_checksums(sound, tmp_path, kind, cases):
    records, chance, refused = list(_container.read_packed(sound / kind, kind)), random.Random(1), 0
    app = App(GamePlugin())
    for _ in range(cases):
        victim = chance.randrange(len(records))
        with (tmp_path / "bad").open("wb") as file:
            writer = _container.Writer(file, kind, effort=0)
            for index, packed in enumerate(records):
                writer.write_packed(mutated(packed, chance) if index == victim else packed)
        try:
            use(kind, tmp_path / "bad", App(GamePlugin()) if kind == "replay" else app)
        except ValueError:
            refused += 1
    assert cases / 4 < refused < cases


@pytest.mark.parametrize(("stated", "words"), [(100, "not of the size"), (2**31, "limit of 1024 MiB")])
def test_a_chunk_cannot_unpack_beyond_the_limit_or_its_stated_size(tmp_path, stated, words):
    stored = zlib.compress(bytes(30 * 2**20), 1)
    with (tmp_path / "bad").open("wb") as file:
        _container.Writer(file, "replay")._write_checked(
            struct.pack("<III", len(stored), stated, zlib.crc32(stored))
        )
        file.write(stored)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=words):
            Replay.read(tmp_path / "bad")
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()


def test_the_wrong_kind_of_file_is_named(sound, folder, polhode):
    (folder / "empty").touch()
    (folder / "text").write_bytes((sound / "replay").read_bytes().replace(b"\r\n", b"\n"))
    for words, expected in (
        (("replay", sound / "snapshot"), "not a replay but a snapshot"),
        (("run", "pucks.yaml", "--resume", sound / "replay"), "not a snapshot but a replay"),
        (("replay", "pucks.yaml"), "not a Polhode replay"),
        (("diff", "empty", "empty"), "is empty"),
        (("replay", "text"), "took it for text"),
        (("replay", "missing"), "no such file"),
    ):
        run = polhode(*words)
        assert (run.status, run.out) == (2, "")
        assert expected in run.err


def test_plain_data_keeps_its_types_and_bits():
    arrays = [
        np.zeros((0, 3)),
        np.array(2.5),
        np.arange(6, dtype=np.int8).reshape(2, 3).T,
        np.ones((2, 0), bool),
    ]
    data = {
        "a": (1, 1.0, True, None, -0.0, 2**80, float("-inf"), "\ud800é", b"\0"),
        "d": {"d": {}},
        "t": arrays,
    }
    packer, unpacker = Packer(), Unpacker()
    for moving in (np.array([0.0, 1.0]), np.array([-0.0, 1.0]), np.array([-0.0, 1.0]), np.array([3])):
        record = data | {"x": moving}
        assert repr(unpacker.unpack(packer.pack(record))) == repr(record)


def test_mangled_input_files(tmp_path):
    text, chance, refused = (SCENES / "everything.inputs.yaml").read_text(), random.Random(2), 0
    pieces = [*"{}[]:,-#&*!'\"\t\n \0", "1e999", "9" * 400, "-1", "null", "tap", "for", "tick", "~", "<<"]
    for _ in range(300):
        start = chance.randrange(len(text))
        (tmp_path / "in.yaml").write_text(
            text[:start] + chance.choice(pieces) + text[start + chance.randrange(4) :]
        )
        try:
            script = InputScript.read(tmp_path / "in.yaml")
        except LevelError as error:
            assert all(problem.line for problem in error.problems)
            refused += 1
        else:
            app = App()
            Controls.of(app).play(script)
            app.tick()
    assert 50 < refused < 300

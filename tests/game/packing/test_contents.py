"""What goes into a packed game. `tools/check_install.py` packs one and runs it."""

import json
from pathlib import Path

import pytest

from polhode.game.cli import main
from polhode.game.packing.pack import level_game, script_game

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
LEVEL = "entities:\n  - rigid_body: {{}}\n    collider: {{shape: mesh, file: {}}}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


def places(game):
    return sorted(place.as_posix() for place in game.files.values())


def test_a_level_brings_its_files_and_no_others(write):
    write(
        {
            "levels/a.yaml": LEVEL.format("../art/rock.obj"),
            "art/rock.obj": TETRAHEDRON,
            "levels/notes.txt": "",
        }
    )
    game = level_game("levels/a.yaml", (), list, ())
    assert places(game) == ["game/art/rock.obj", "game/levels/a.yaml"]
    assert not game.loaded.libraries


def test_a_script_brings_what_its_modules_name(write):
    write({"main.py": "import stages\nstart = '.'", "stages.py": "def path(n): return f'maps/{n}.yaml'"})
    write(
        {
            "maps/1.yaml": LEVEL.format("../rock.obj"),
            "rock.obj": TETRAHEDRON,
            "extra.txt": "",
            "notes.txt": "",
        }
    )
    assert places(script_game(Path("main.py"), [Path("extra.txt")])) == [
        "extra.txt",
        "maps/1.yaml",
        "rock.obj",
    ]


@pytest.mark.parametrize(
    ("files", "words", "message"),
    [
        ({}, "nothing.py", "no such file"),
        ({"a.py": "def ("}, "a.py", "a.py:1"),
        ({"a.py": "from polhode.kernels import kernel\n@kernel\ndef f(): pass"}, "a.py", "__main__"),
        ({"a.py": "", "mine/save.txt": ""}, "a.py -o mine", "would be lost"),
        ({"a.py": ""}, "a.py --include gone.png", "gone.png"),
        ({"g/a.py": "", "far.png": ""}, "g/a.py --include far.png", "outside"),
    ],
)
def test_what_cannot_be_packed_is_refused(write, capsys, files, words, message):
    write(files)
    assert main(["pack", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert all(Path(name).exists() for name in files)


def test_a_model_brings_its_buffers_and_textures(write):
    model = {
        "nodes": [{"name": "Hat", "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "hat.bin"}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "felt.pgm"}],
    }
    write({"a.yaml": 'entities: [{appearance: {model: "hat.gltf#Hat"}}]', "hat.gltf": json.dumps(model)})
    write({"hat.bin": "A" * 36, "felt.pgm": "P2 1 1 255 9\n"})
    files = ["a.yaml", "felt.pgm", "hat.bin", "hat.gltf"]
    assert places(level_game("a.yaml", (), list, ())) == [f"game/{name}" for name in files]

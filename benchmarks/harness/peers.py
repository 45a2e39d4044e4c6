"""The other engines, and the environments that they are installed in, outside the checkout."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs
from uv import find_uv_bin


class Peer(NamedTuple):
    title: str
    package: str
    python: str  # a version that it has wheels for
    threaded: bool = True


PEERS = {
    "rapier": Peer("Rapier", "rapier3d==0.36.1", "3.11"),
    "box3d": Peer("Box3D", "robox3d==0.1.0", "3.11"),
    "jolt": Peer("Jolt", "culverin==0.15.0", "3.12"),
    "pybullet": Peer("PyBullet", "pybullet==3.2.7", "3.11", threaded=False),
}
TITLES = {"polhode": "Polhode"} | {name: peer.title for name, peer in PEERS.items()}
HOME = Path(platformdirs.user_cache_dir("polhode-peers", appauthor=False))


def python_for(engine: str) -> Path:
    """The interpreter that has this engine, which is installed on first need."""
    if engine not in PEERS:
        return Path(sys.executable)
    peer = PEERS[engine]
    folder = HOME / peer.package.replace("==", "-")
    python, done = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"), folder / "installed"
    if not done.exists():
        print(f"installing {peer.package} in {folder}", file=sys.stderr)
        _uv("venv", "--clear", "--no-project", "--python", peer.python, folder)
        _uv("pip", "install", "--python", python, "--only-binary", ":all:", "numpy", peer.package)
        done.touch()
    return python


def _uv(*arguments: str | Path) -> None:
    """uv fetches any Python that it cannot find. It finds those of pyenv only if they are on the path."""
    pyenv = sorted(Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/*/bin"))
    path = os.pathsep.join([os.environ["PATH"], *map(str, pyenv)])
    if subprocess.run([find_uv_bin(), "--quiet", *arguments], env=os.environ | {"PATH": path}).returncode:
        sys.exit("A peer could not be installed. Leave it out with --engines.")

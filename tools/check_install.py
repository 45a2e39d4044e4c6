"""Installs Polhode as a user would, in a clean environment, and tries it from a folder outside the checkout.

python tools/check_install.py                      a wheel: first plain, then with every extra
python tools/check_install.py --git                the last commit, from a git URL
python tools/check_install.py --python python3.13  with another interpreter
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("kernels", "geometry", "ecs", "systems", "levels", "game")
SIGNATURES = {"png": b"\x89PNG", "gif": b"GIF8", "mp4": b"ftyp"}


def run(*words: str | Path, cwd: Path, status: int = 0) -> subprocess.CompletedProcess[str]:
    print("$", Path(words[0]).name, *words[1:], flush=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    require(done.returncode == status, f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"failed: {complaint}")


def build_wheel(folder: Path) -> Path:
    """Built from the source distribution, so that both are tried and no stale build folder gets in."""
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    files = [path for name in FOLDERS for path in (ROOT / name).rglob("[!.]*") if path.is_file()]
    sources = [path.relative_to(ROOT).as_posix() for path in files if path.suffix != ".pyc"]
    lacking = [name for name in sources if f"polhode/{name}" not in packed]
    require(not lacking, f"the wheel lacks {', '.join(lacking)}")
    return wheel


def try_plain(polhode: Path, home: Path) -> None:
    first = json.loads(run(polhode, "run", "yard", "--record", "yard.replay", "--json", cwd=home).stdout)
    again = json.loads(run(polhode, "replay", "yard.replay", "--json", cwd=home).stdout)
    require(first["hash"] == again["hash"], "the replay ended on another hash")
    levels = json.loads(run(polhode, "levels", "--json", cwd=home).stdout)
    require(not any(Path(level["path"]).is_relative_to(ROOT) for level in levels), "the checkout is in use")
    if replays := [level["replay"] for level in levels if level["replay"]]:
        run(polhode, "test", *replays, cwd=home)
    run(polhode, "new", "mine.yaml", cwd=home)
    run(polhode, "sweep", "mine.yaml", "--set", "settings.seed=1,2", "-o", "rows.csv", cwd=home)
    refusal = run(polhode, "render", "yard", "-o", "yard.png", cwd=home, status=2).stderr
    require("[play]" in refusal, f"without the extra, render does not name it: {refusal}")


def try_extras(polhode: Path, home: Path, *, draw: bool) -> None:
    run(polhode, "run", "yard", "--ticks", "30", "--plot", "plot.png", cwd=home)
    for suffix, signature in SIGNATURES.items() if draw else ():
        output = home / f"yard.{suffix}"
        run(
            polhode,
            "render",
            "yard.replay",
            "-o",
            output.name,
            "--ticks",
            "10",
            "--size",
            "320x180",
            cwd=home,
        )
        require(signature in output.read_bytes()[:12], f"{output.name} is not a {suffix} file")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--git", action="store_true", help="install from a git URL instead of a wheel")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    parser.add_argument("--no-gl", action="store_true", help="draw nothing: this machine has no OpenGL 3.3")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        url = f"git+{ROOT.as_uri()}" if options.git else build_wheel(folder).as_uri()
        run(options.python, "-m", "venv", "env", cwd=folder)
        scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        python = Path(shutil.which("python", path=scripts) or "")
        install = (python, "-m", "pip", "install", "--quiet", "--no-compile")

        # A user's files may have the names of our folders, and the path may have spaces and accents.
        home = folder / "my game é"
        (home / "levels").mkdir(parents=True)
        (home / "game.py").write_text("raise SystemExit('the user\\'s game.py was imported')\n")

        run(*install, f"polhode @ {url}", cwd=folder)
        run(python, "-c", "import polhode.game", cwd=home)
        polhode = Path(shutil.which("polhode", path=scripts) or "")
        try_plain(polhode, home)
        run(*install, f"polhode[all] @ {url}", cwd=folder)
        try_extras(polhode, home, draw=not options.no_gl)
    print("the install works")


if __name__ == "__main__":
    main()

"""Installs Polhode as a user would, in a clean environment, and tries it from a folder outside the checkout.

python tools/check_install.py                      a wheel with kernels: plain, with every extra, and packed
python tools/check_install.py --git                the last commit, from a git URL
python tools/check_install.py --wheel FILE         a wheel that is already built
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

from build_wheel import build_wheel

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("kernels", "geometry", "ecs", "systems", "levels", "game")
START_SECONDS, START_MEGABYTES, PACKED_MEGABYTES = 1.0, 100, 200
# CPU time, since other checks may share the machine. One thread does all the work.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6])
"""
NOTHING_HEAVY = """
import sys
sys.modules.update(dict.fromkeys(["numba", "llvmlite", "scipy", "manifold3d", "DracoPy", "coacd"]))
from polhode.game import load_app
app = load_app(sys.argv[1])
app.prepare(everything=True)
app.tick(10)
"""
OWN_PLUGIN = """
from polhode.ecs import Plugin
from polhode.kernels import kernel
@kernel
def triple(x: float) -> float:
    return 3 * x
class Own(Plugin):
    def build(self, app):
        print("tripled", triple(2.0))
"""
SIGNATURES = {"png": b"\x89PNG", "gif": b"GIF8", "mp4": b"ftyp"}


def run(*words: str | Path, cwd: Path, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
    print("$", Path(words[0]).name, *words[1:], flush=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        words, cwd=cwd, env=environment | variables, capture_output=True, text=True, check=False
    )
    require(done.returncode == status, f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise SystemExit(f"failed: {complaint}")


def check_contents(wheel: Path) -> Path:
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    files = [path for name in FOLDERS for path in (ROOT / name).rglob("[!.]*") if path.is_file()]
    sources = [path.relative_to(ROOT).as_posix() for path in files if path.suffix != ".pyc"]
    lacking = [name for name in sources if f"polhode/{name}" not in packed]
    require(not lacking, f"the wheel lacks {', '.join(lacking)}")
    return wheel


def try_first_start(python: Path, polhode: Path, folder: Path) -> None:
    """With no cache and no home that can be written, the wheel starts at once and never compiles."""
    (folder / "file").touch()  # not even root can make a folder below this
    bare = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "POLHODE_CACHE"), str(folder / "file" / "home"))
    for level in json.loads(run(polhode, "levels", "--json", cwd=folder).stdout):
        for cpu in (os.environ.get("POLHODE_CPU", "avx512"), "baseline") if level["replay"] else ():
            messages = run(polhode, "replay", level["replay"], cwd=folder, POLHODE_CPU=cpu, **bare).stderr
            require("compiling" not in messages, f"{level['name']} compiled kernels for {cpu}")
        run(python, "-c", NOTHING_HEAVY, level["name"], cwd=folder, **bare)
    if sys.platform == "linux":
        command = (python, "-c", MEASURE, polhode, "run", "yard", "--ticks", "1")
        bare["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin, which takes CPU time and no real time
        seconds, megabytes = min(json.loads(run(*command, cwd=folder, **bare).stdout) for _ in range(5))
        print(f"the first tick of yard: {seconds:.2f} s and {megabytes:.0f} MB")
        require(seconds < START_SECONDS and megabytes < START_MEGABYTES, "that is too slow or too large")


def try_packing(polhode: Path, home: Path) -> None:
    (home / "own.py").write_text(OWN_PLUGIN)
    program = home / run(polhode, "pack", "marble", "--plugin", "own:Own", cwd=home).stdout.splitlines()[-1]
    (home / "own.py").unlink()
    files = [path for path in program.parent.rglob("*") if path.is_file() and not path.is_symlink()]
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"marble, packed: {megabytes:.0f} MB")
    require(megabytes < PACKED_MEGABYTES, "that is too large")
    names = " ".join(path.relative_to(program.parent).as_posix().lower() for path in files)
    require("llvm" not in names and "numba/" not in names, "the packed game holds Numba or LLVM")
    require(
        "tripled 6.0" in run(program, "replay", cwd=program.parent, PATH="").stdout, "its kernel did not run"
    )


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
    parser.add_argument("--wheel", type=Path, help="install this wheel instead of building one")
    parser.add_argument("--no-gl", action="store_true", help="draw nothing: this machine has no OpenGL 3.3")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        wheel = None if options.git else check_contents(options.wheel or build_wheel(folder))
        url = wheel.resolve().as_uri() if wheel else f"git+{ROOT.as_uri()}"
        run(sys.executable, "-m", "venv", "env", cwd=folder)
        scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        python = Path(shutil.which("python", path=scripts) or "")
        install = (python, "-m", "pip", "install", "--quiet")

        # A user's files may have the names of our folders, and the path may have spaces and accents.
        home = folder / "my game é"
        (home / "levels").mkdir(parents=True)
        (home / "game.py").write_text("raise SystemExit('the user\\'s game.py was imported')\n")

        run(*install, f"polhode @ {url}", cwd=folder)
        run(python, "-c", "import polhode.game", cwd=home)
        polhode = Path(shutil.which("polhode", path=scripts) or "")
        if wheel:
            try_first_start(python, polhode, folder)
        try_plain(polhode, home)
        run(*install, "--no-compile", f"polhode[all] @ {url}", cwd=folder)
        try_extras(polhode, home, draw=not options.no_gl)
        try_packing(polhode, home)
    print("the install works")


if __name__ == "__main__":
    main()

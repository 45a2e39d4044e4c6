"""The manual is true: its examples run, its links lead somewhere, and its generated pages are current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from polhode.game.cli import main

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = ROOT / "examples"
OWN_DRAWING = {EXAMPLES / "in_panda3d.py", EXAMPLES / "platformer.py"}  # test_other_renderers.py runs these
PATIENCE_SECONDS = 600  # a cold cache may have to be filled

# Runs a program with its window hidden, presses Space, and closes the window a few frames later.
DRIVER = """
import functools, itertools, runpy, sys, pygame
from polhode.systems.render import Renderer
Renderer.__init__ = functools.partialmethod(Renderer.__init__, offscreen=True)
Renderer.show = Renderer.pixels
frames = itertools.count()
def events(**_):
    space = pygame.event.Event(pygame.KEYDOWN, key=pygame.K_SPACE, scancode=pygame.KSCAN_SPACE)
    return {2: [space], 10: [pygame.event.Event(pygame.QUIT)]}.get(next(frames), [])
pygame.event.get = events
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def python(*words, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(
        [sys.executable, *words],
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def run_page(page, folder):
    return python(Path(__file__).with_name("run_page.py"), page, cwd=folder)


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def name_of(path):
    return path.name


@pytest.mark.skipif(not shutil.which("bash"), reason="the shell examples need bash")
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_examples_run(page, tmp_path, request):
    if re.search(
        r"^polhode render |= Renderer\(|with Renderer\(", page.read_text(encoding="utf-8"), re.MULTILINE
    ):
        request.getfixturevalue("gl")
    done = run_page(page, tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(not shutil.which("bash"), reason="the shell examples need bash")
@pytest.mark.parametrize("block", ["python\nassert x == 2", "sh\nfalse\ntrue"])
def test_a_false_example_fails_at_its_line(block, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nx = 1\n```\n\n```{block}\n```\n")
    done = run_page(page, tmp_path)
    assert done.returncode == 1
    assert re.search(r'page.md(:|", line )6\b', done.stdout)


@pytest.mark.parametrize("program", sorted(set(EXAMPLES.rglob("*.py")) - OWN_DRAWING), ids=name_of)
def test_an_example_program_runs(program, tmp_path, request):
    if re.search(r"pygame|\bplay\(", program.read_text(encoding="utf-8")):
        request.getfixturevalue("gl")
        done = python("-c", DRIVER, program, cwd=tmp_path)
    else:
        done = python(program, *["1"] * program.name.startswith("train"), cwd=tmp_path)  # one round
    assert done.returncode == 0, done.stdout


def test_the_example_levels_meet_their_expectations():
    levels = [path for path in EXAMPLES.rglob("*.yaml") if path.suffixes == [".yaml"]]
    for path in [path for path in levels if path.with_suffix(".py").exists()]:  # it has a plugin
        assert main(["check", str(path), "--plugin", f"{path.with_suffix('.py')}:{path.stem.title()}"]) == 0
        levels.remove(path)
    assert main(["check", "yard", *map(str, levels)]) == 0
    expecting = [path for path in levels if "\nexpect:" in path.read_text(encoding="utf-8")]
    assert main(["test", "--workers", "1", "yard", *map(str, expecting)]) == 0


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]


@pytest.mark.parametrize("tool", ["api_reference.py", "surface.py"])
def test_what_is_generated_from_the_source_is_current(tool):
    done = python(ROOT / "tools" / tool, "--check", cwd=ROOT / "docs")
    assert done.returncode == 0, done.stdout

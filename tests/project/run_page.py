"""Runs the examples of one Markdown page, in order, in the working folder: python run_page.py PAGE

A block whose first line is `# file: NAME`, or that as an XML comment, is written to that file. Other `python`
blocks run in one namespace, and `sh` blocks in bash. A block that makes a virtual environment is left to
`.ci/run`.
"""

import os
import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_page(page):
    text = page.read_text(encoding="utf-8")
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    sys.path[0] = str(Path.cwd())
    sys.modules["run_page"] = sys.modules["__main__"]
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if named := re.match(r"(?:#|<!--) file: (\S+)(?: -->)?\n", code):
            path = Path(named[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile("\n" * line + code, page, "exec"), vars(script))
        elif language == "sh" and not code.startswith("python3 -m venv"):
            sys.stdout.flush()
            if subprocess.run([shutil.which("bash"), "-ex", "-c", code], check=False).returncode:
                sys.exit(f"{page}:{line + 1}: a command failed")


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))

import subprocess
import sys

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Before parallel tests, compile each kernel once, instead of once in every worker."""
    config = session.config
    if getattr(config.option, "numprocesses", None) and not hasattr(config, "workerinput"):
        subprocess.run([sys.executable, config.rootpath / "tools" / "compile_kernels.py"], check=True)

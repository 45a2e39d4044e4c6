import os
import subprocess
import sys

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Before parallel tests, compile each kernel once, instead of once in every worker."""
    config = session.config
    if getattr(config.option, "numprocesses", None) and not hasattr(config, "workerinput"):
        subprocess.run([sys.executable, config.rootpath / "tools" / "compile_kernels.py"], check=True)


@pytest.fixture(scope="session", autouse=True)
def _no_saved_bindings(tmp_path_factory):
    os.environ["POLHODE_CONFIG"] = str(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="session")
def missing():
    """Skips a test for want of something, or fails it where POLHODE_REQUIRE_GL says that nothing may lack."""
    return pytest.fail if os.environ.get("POLHODE_REQUIRE_GL") else pytest.skip


@pytest.fixture(scope="session")
def physics():
    """Makes an app with the physics and these settings, and returns it with its world."""
    from polhode.ecs import App
    from polhode.systems import PhysicsPlugin

    def make(*, space=False, threads=1, **settings):
        app = App(PhysicsPlugin(), threads=threads)
        for name, value in (({"gravity": (0, 0, 0)} if space else {}) | settings).items():
            setattr(app.world.settings, name, value)
        return app, app.world

    return make


@pytest.fixture
def gl(missing):
    """An OpenGL context that shows no window."""
    from polhode.systems.render import Renderer

    try:
        import pyrr  # noqa: F401

        Renderer((8, 8), offscreen=True).close()
    except (OSError, ImportError) as error:
        missing(f"cannot draw here: {error}")

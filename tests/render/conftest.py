import os

import pytest


@pytest.fixture(scope="session")
def missing():
    """Skips a test for want of something, or fails it where POLHODE_REQUIRE_GL says that nothing may lack."""
    return pytest.fail if os.environ.get("POLHODE_REQUIRE_GL") else pytest.skip


@pytest.fixture
def gl(missing):
    """An OpenGL context that shows no window."""
    from polhode.systems.render import Renderer

    try:
        import pyrr  # noqa: F401

        Renderer((8, 8), offscreen=True).close()
    except (OSError, ImportError) as error:
        missing(f"cannot draw here: {error}")

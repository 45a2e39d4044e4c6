"""Small games, written as levels and played by scripts."""

import pytest

from polhode.game import Controls, InputScript, load_app
from polhode.levels import Level


@pytest.fixture
def game():
    def make(text, *script, **overrides):
        app = load_app(Level(text), overrides={k.replace("__", "."): v for k, v in overrides.items()})
        Controls.of(app).play(InputScript(script))
        return app

    return make

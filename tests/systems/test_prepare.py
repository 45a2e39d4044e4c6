"""After `prepare`, no frame waits for the compiler."""

import subprocess
import sys

PROGRAM = """
import gc
import gymnasium
import polhode.game.training
from polhode.ecs import App
from polhode.game import GamePlugin
from polhode.game.netplay.smoothing import Corrections
from polhode.kernels import Kernel
from polhode.kernels.runtime.registry import engine_kernels

app = App(GamePlugin())
app.prepare()
Corrections(app.world)  # a match makes this as it starts
gymnasium.make_vec("Polhode/CartPole-v0", 2)
engine_kernels()
print(*(it.function.__name__ for it in gc.get_objects() if isinstance(it, Kernel) and it._entry is None))
"""


def test_prepare_loads_every_kernel_of_the_engine_even_for_an_empty_world():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == []

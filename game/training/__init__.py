"""Any level as an environment for training agents. Importing this registers the bundled ones with Gymnasium.

It may import from `support`, `input`, `gameplay`, `replay` and `window`.
"""

from ..support.extras import require

require("gymnasium", extra="train", purpose="training")

from .environments import Env, VectorEnv, register_bundled  # noqa: E402
from .several_players import ParallelEnv  # noqa: E402

register_bundled()

__all__ = ["Env", "ParallelEnv", "VectorEnv"]

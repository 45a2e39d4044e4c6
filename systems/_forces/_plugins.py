"""The plugins of the forces besides gravity, in the order in which their systems run."""

from ._attractor import AttractorPlugin
from ._constant import ConstantForcePlugin
from ._damping import DampingPlugin
from ._stiffness import StiffnessPlugin
from ._water import WaterPlugin
from ._wind import WindPlugin

FORCE_PLUGINS = (
    ConstantForcePlugin,
    AttractorPlugin,
    DampingPlugin,
    WindPlugin,
    WaterPlugin,
    StiffnessPlugin,
)

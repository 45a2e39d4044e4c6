"""The plugins of the forces besides gravity, in the order in which their systems run."""

from .attractor import AttractorPlugin
from .constant import ConstantForcePlugin
from .damping import DampingPlugin
from .implicit_drag import StiffnessPlugin
from .water import WaterPlugin
from .wind import WindPlugin

FORCE_PLUGINS = (
    ConstantForcePlugin,
    AttractorPlugin,
    DampingPlugin,
    WindPlugin,
    WaterPlugin,
    StiffnessPlugin,
)

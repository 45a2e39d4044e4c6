"""A prismatic joint. It has a weld's coordinates, of which the travel along x is not locked."""

from .description import LOCK, Kind, axis_settings

KIND = Kind("slider", ("limits", "motor"), lambda j: (axis_settings(j.limits, j.motor), *(LOCK,) * 5))

"""Vein features from a finger image: arrays in, arrays out."""

from .maximum_curvature import maximum_curvature
from .principal_curvature import principal_curvature

__all__ = ["maximum_curvature", "principal_curvature"]

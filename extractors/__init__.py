"""Vein features from a finger image: arrays in, arrays out."""

from .lbp import lbp
from .line_tracking import line_tracking
from .maximum_curvature import maximum_curvature
from .principal_curvature import principal_curvature
from .sift import sift
from .wide_line import wide_line

__all__ = ["lbp", "line_tracking", "maximum_curvature", "principal_curvature", "sift", "wide_line"]

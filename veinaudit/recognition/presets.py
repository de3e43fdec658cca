"""The published pipelines' methods, with their published settings. `preprocess.pipelines` has their steps."""

from functools import partial

import numpy as np

from extractors import line_tracking, maximum_curvature, principal_curvature, wide_line
from veinaudit.recognition.encoders import MiuraBaseline

_IDIAP = {
    "mc": MiuraBaseline(partial(maximum_curvature, sigma=5), max_shift=(80, 90), grey_levels=True),
    "wld": MiuraBaseline(
        partial(wide_line, radius=5, threshold=1, max_count=41),
        max_shift=(18, 28),
        scale=0.24,
        grey_levels=True,
    ),
    "rlt": MiuraBaseline(
        partial(line_tracking, walks=3000, profile=21, closing=1, min_depth=-np.inf),
        max_shift=(65, 55),
        scale=0.6,
        grey_levels=True,
    ),
}
_SALZBURG = {
    "mc": MiuraBaseline(partial(maximum_curvature, sigma=2.5), max_shift=(30, 80)),
    "pc": MiuraBaseline(partial(principal_curvature, sigma=2, cutoff=0.005), max_shift=(30, 80)),
}

PRESETS = {"idiap": _IDIAP, "salzburg": _SALZBURG, "salzburg-enhanced": _SALZBURG}

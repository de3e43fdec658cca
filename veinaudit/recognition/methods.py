"""The default pipeline's methods: which extractor, with which settings, goes with which matcher."""

from collections.abc import Callable
from functools import partial

import extractors
from veinaudit.matching.elastic import elastic_scores
from veinaudit.matching.histograms import histogram_scores
from veinaudit.matching.keypoints import keypoint_scores
from veinaudit.recognition.encoders import histogram_template, keypoint_template, vein_template
from veinaudit.recognition.method import Method


def _method(name: str, extract: Callable, match: Callable) -> Method:
    return Method(name, extract, match, symmetric=True, releases_gil=True)


def _vein_method(name: str, extractor: Callable, blur: float, **settings: float) -> Method:
    """For any extractor that returns a vein map. `blur` smooths the finger lengthwise before it."""
    extract = partial(vein_template, partial(extractor, **settings), blur=blur)
    return _method(name, extract, elastic_scores)


# The settings were tuned on half of the hard benchmark: see docs/benchmarks.md.
METHODS = {
    method.name: method
    for method in (
        _method("lbp", partial(histogram_template, extractors.lbp), histogram_scores),
        _vein_method("mc", extractors.maximum_curvature, blur=2.5, sigma=2.5),
        _vein_method("pc", extractors.principal_curvature, blur=1, sigma=2, share=0.2),
        _method("sift", partial(keypoint_template, extractors.sift), keypoint_scores),
        _vein_method("wld", extractors.wide_line, blur=2, radius=5, threshold=0.02, max_count=30),
        _vein_method("rlt", extractors.line_tracking, blur=2, walks=3000, profile=7, min_depth=0.05),
    )
}

"""The recognition methods. To add one, write its extractor and register it in METHODS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

import extractors
from veinaudit.errors import AcquisitionError
from veinaudit.matching import elastic, histograms, keypoints, miura_scores
from veinaudit.recognition.presets import PRESETS, PresetMethod


@dataclass(frozen=True)
class Method:
    """An extractor and its matcher.

    `extract(image, mask)` takes a normalised finger, 64 x 160 in [0, 1], and returns an array of the
    same shape for every image, or raises AcquisitionError. `match(references, probes)` takes two stacks
    of those arrays and returns (references, probes) scores, higher for more alike. Unless `symmetric`,
    the earlier sample of a pair is the reference. Work is reused between runs only if there is a
    `version`: change it whenever the functions change.
    """

    name: str
    extract: Callable[[np.ndarray, np.ndarray], np.ndarray]
    match: Callable[[np.ndarray, np.ndarray], np.ndarray]
    symmetric: bool = False
    version: str | None = None
    preset: str | None = None  # a published pipeline that prepares the finger in place of ours


def _found(features: np.ndarray) -> np.ndarray:
    if not features.any():
        raise AcquisitionError("no features found")
    return features


def _vein_template(extractor: Callable, blur: float, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    # Veins mostly run along the finger, so a blur along it removes more noise than vein.
    return elastic.pack(_found(extractor(cv2.GaussianBlur(image, (0, 1), blur), mask)))


def _vein_method(name: str, extractor: Callable, blur: float, **settings: float) -> Method:
    extract = partial(_vein_template, partial(extractor, **settings), blur)
    return Method(name, extract, elastic.elastic_scores, True, "")


def _lbp_template(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return histograms.pack(_found(extractors.lbp(image, mask)))


def _sift_template(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    points, descriptors = extractors.sift(image, mask, keypoints.LIMIT)
    return keypoints.pack(points, _found(descriptors))


METHODS = {
    method.name: method
    for method in (
        Method("lbp", _lbp_template, histograms.histogram_scores, True, ""),
        _vein_method("mc", extractors.maximum_curvature, blur=2.5, sigma=2.5),
        _vein_method("pc", extractors.principal_curvature, blur=1, sigma=2, share=0.2),
        Method("sift", _sift_template, keypoints.keypoint_scores, True, ""),
        _vein_method("wld", extractors.wide_line, blur=2, radius=5, threshold=0.02, max_count=30),
        _vein_method("rlt", extractors.line_tracking, blur=2, walks=3000, profile=7, min_depth=0.05),
    )
}


def built_in(name: str, preset: str | None = None) -> Method:
    """The preset's version of a method, or ours if the preset has none."""
    if preset is None or name not in PRESETS[preset].methods:
        return METHODS[name]
    published = PRESETS[preset].methods[name]
    return Method(name, partial(_squeeze, published), partial(_miura, published.max_shift), False, "", preset)


def _squeeze(published: PresetMethod, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A full-size vein map at a bit a pixel. A final column of ones marks its width."""
    return np.packbits(
        np.pad(_found(published.extract(image, mask)), ((0, 0), (0, 1)), constant_values=1), axis=1
    )


def _miura(max_shift: tuple[int, int], references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    width = np.flatnonzero(np.unpackbits(references[0, 0]))[-1]
    references, probes = (
        np.unpackbits(maps, axis=2, count=width).view(bool) for maps in (references, probes)
    )
    return miura_scores(references, probes, max_shift)

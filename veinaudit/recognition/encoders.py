"""From an extractor's features to the template that a matcher reads.

Extractors come as arguments. If this module imported them, editing one would outdate the templates of all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from veinaudit.errors import AcquisitionError
from veinaudit.matching import elastic, histograms, keypoints
from veinaudit.matching.miura import miura_scores
from veinaudit.preprocess.published import rescale


def _found(features: np.ndarray) -> np.ndarray:
    if not features.any():
        raise AcquisitionError("no features found")
    return features


def vein_template(extractor: Callable, image: np.ndarray, mask: np.ndarray, *, blur: float) -> np.ndarray:
    # Veins mostly run along the finger, so a blur along it removes more noise than vein.
    smooth = cv2.GaussianBlur(image, (0, 1), blur)
    return elastic.pack(_found(extractor(smooth, mask)))


def histogram_template(extractor: Callable, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return histograms.pack(_found(extractor(image, mask)))


def keypoint_template(extractor: Callable, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    points, descriptors = extractor(image, mask, keypoints.LIMIT)
    return keypoints.pack(points, _found(descriptors))


@dataclass(frozen=True)
class MiuraBaseline:
    """A published method: a vein map at the image's own size, matched one way by the Miura score."""

    extractor: Callable[[np.ndarray, np.ndarray], np.ndarray]
    max_shift: tuple[int, int]  # rows and columns, in pixels of the vein map
    scale: float = 1
    grey_levels: bool = False  # whether the extractor sees whole numbers from 0 to 255

    def veins(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The bool vein map of a finger as its pipeline prepares it."""
        if self.scale != 1:
            image = rescale(image, self.scale)
            mask = rescale(mask, self.scale)
        if any(size <= 2 * shift for size, shift in zip(image.shape, self.max_shift, strict=True)):
            raise AcquisitionError("image too small for the preset's shift window")
        if self.grey_levels:
            image = np.rint(image * 255)
        return self.extractor(image, mask)

    def template(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The vein map at a bit a pixel. A final column of ones marks its width."""
        marked = np.pad(_found(self.veins(image, mask)), ((0, 0), (0, 1)), constant_values=1)
        return np.packbits(marked, axis=1)

    def match(self, references: np.ndarray, probes: np.ndarray) -> np.ndarray:
        width = np.flatnonzero(np.unpackbits(references[0, 0]))[-1]
        references = np.unpackbits(references, axis=2, count=width).view(bool)
        probes = np.unpackbits(probes, axis=2, count=width).view(bool)
        return miura_scores(references, probes, self.max_shift)

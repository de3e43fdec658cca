"""Published pipelines. Their Miura scores run one way: the reference is cropped, not the probe."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from extractors.line_tracking import line_tracking
from extractors.maximum_curvature import maximum_curvature
from extractors.principal_curvature import principal_curvature
from extractors.wide_line import wide_line
from veinaudit.errors import AcquisitionError
from veinaudit.preprocess import published

Finger = tuple[np.ndarray, np.ndarray]  # image and mask


@dataclass(frozen=True)
class PresetMethod:
    extractor: Callable[[np.ndarray, np.ndarray], np.ndarray]
    max_shift: tuple[int, int]  # rows and columns, in pixels of the vein map
    scale: float = 1
    grey_levels: bool = False  # whether the extractor sees whole numbers from 0 to 255

    def extract(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The bool vein map of a finger as `Preset.prepare` gives it."""
        if self.scale != 1:
            image, mask = published.rescale(image, self.scale), published.rescale(mask, self.scale)
        if any(size <= 2 * shift for size, shift in zip(image.shape, self.max_shift, strict=True)):
            raise AcquisitionError("image too small for the preset's shift window")
        return self.extractor(np.rint(image * 255) if self.grey_levels else image, mask)


@dataclass(frozen=True)
class Preset:
    description: str
    steps: Callable[[np.ndarray], Finger]
    methods: Mapping[str, PresetMethod]

    def prepare(self, image: np.ndarray) -> Finger:
        """Mask, align and enhance a horizontal finger. The result's size follows from the image's."""
        if min(image.shape) < 32:
            raise AcquisitionError("image too small for the preset")
        # The Lee mask finds edges in anything. A finger survives averaging; noise does not.
        coarse = cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA)
        if coarse.std() < max(1 / 255, 0.3 * cv2.meanStdDev(image)[1].item()):
            raise AcquisitionError("blank image")
        return self.steps(image)


def _aligned(image: np.ndarray, mask: np.ndarray, margin: int = 0) -> Finger:
    if mask.mean() < 0.02:
        raise AcquisitionError("no finger found")
    return published.huang_align(image, mask, margin)


def _idiap(image: np.ndarray) -> Finger:
    image, mask = _aligned(image, published.lee_mask(image, 40, cut_ends=True, surround=0.2), margin=10)
    return np.floor(image * 255 + 1e-3) / 255, mask  # bob.bio.vein truncates to 8 bits here


def _salzburg(image: np.ndarray, enhance: bool = False) -> Finger:
    image = published.clahe(published.rescale(image, 0.5))
    mask = published.lee_mask(image, 20)
    if enhance:
        bands = published.circular_gabor(published.high_frequency_emphasis(image))
        image = cv2.normalize(bands, bands, 0, 1, cv2.NORM_MINMAX)
    return _aligned(image, mask)


_SALZBURG_METHODS = {
    "mc": PresetMethod(partial(maximum_curvature, sigma=2.5), (30, 80)),
    "pc": PresetMethod(partial(principal_curvature, sigma=2, cutoff=0.005), (30, 80)),
}

PRESETS = {
    "idiap": Preset(
        "the baselines of bob.bio.vein: full size, Lee mask with the finger's ends cut off, Huang alignment",
        _idiap,
        {
            "mc": PresetMethod(partial(maximum_curvature, sigma=5), (80, 90), grey_levels=True),
            "wld": PresetMethod(
                partial(wide_line, radius=5, threshold=1, max_count=41), (18, 28), 0.24, True
            ),
            "rlt": PresetMethod(
                partial(line_tracking, walks=3000, profile=21, closing=1, min_depth=-np.inf),
                (65, 55),
                0.6,
                True,
            ),
        },
    ),
    "salzburg": Preset(
        "Salzburg's 2016 settings for UTFVP: half size, CLAHE, Lee mask, Huang alignment",
        _salzburg,
        _SALZBURG_METHODS,
    ),
    "salzburg-enhanced": Preset(
        "the salzburg preset with high-frequency emphasis and a circular Gabor filter after CLAHE",
        partial(_salzburg, enhance=True),
        _SALZBURG_METHODS,
    ),
}

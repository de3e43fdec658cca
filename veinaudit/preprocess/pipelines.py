"""How each published pipeline masks, aligns and enhances a horizontal finger.

Each returns an image and its mask, whose size follows from that of the image given.
"""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from veinaudit.errors import AcquisitionError
from veinaudit.preprocess import published

MIN_SIDE = 32
MIN_COVER = 0.02  # of the frame, by the mask
# The Lee mask finds edges in anything. A finger's contrast survives averaging, and that of noise does not.
COARSE = (16, 16)
MIN_COARSE_CONTRAST = 0.3  # as a share of the image's own


def idiap(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """bob.bio.vein's baselines: full size, the Lee mask with the finger's ends cut off, Huang alignment."""
    _check(image)
    mask = published.lee_mask(image, width=40, cut_ends=True, surround=0.2)
    image, mask = _aligned(image, mask, margin=10)
    truncated = np.floor(image * 255 + 1e-3) / 255  # to 8 bits, as bob.bio.vein does here
    return truncated, mask


def salzburg(image: np.ndarray, enhance: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Salzburg's 2016 settings for UTFVP: half size, CLAHE, the Lee mask, Huang alignment.

    `enhance` adds high-frequency emphasis and a circular Gabor filter after CLAHE.
    """
    _check(image)
    image = published.clahe(published.rescale(image, 0.5))
    mask = published.lee_mask(image, width=20)
    if enhance:
        bands = published.circular_gabor(published.high_frequency_emphasis(image))
        image = cv2.normalize(bands, bands, 0, 1, cv2.NORM_MINMAX)
    return _aligned(image, mask)


PIPELINES: dict[str, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "idiap": idiap,
    "salzburg": salzburg,
    "salzburg-enhanced": partial(salzburg, enhance=True),
}


def _check(image: np.ndarray) -> None:
    if min(image.shape) < MIN_SIDE:
        raise AcquisitionError("image too small for the preset")
    coarse = cv2.resize(image, COARSE, interpolation=cv2.INTER_AREA)
    _, contrast = cv2.meanStdDev(image)
    if coarse.std() < max(1 / 255, MIN_COARSE_CONTRAST * contrast.item()):
        raise AcquisitionError("blank image")


def _aligned(image: np.ndarray, mask: np.ndarray, margin: int = 0) -> tuple[np.ndarray, np.ndarray]:
    if mask.mean() < MIN_COVER:
        raise AcquisitionError("no finger found")
    return published.huang_align(image, mask, margin)

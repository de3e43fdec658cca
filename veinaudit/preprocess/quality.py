"""How good a capture is, judged from that one image. No label or score has a part in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from veinaudit.preprocess.layout import Laid
from veinaudit.preprocess.normalise import Finger, log_brightness

# The blurs are in pixels. They were chosen on drawn fingers and the tuning data.
RIM = 10  # rows of the unrolled finger on each side, which are often lit or shaded by design
GRAIN = 0.8  # what this removes from the unrolled finger is mostly noise
VEIN_WIDTHS = (1.2, 4)  # veins lie between these across the finger,
VEIN_LENGTH = 3  # and outlast this along it
FINE = 0.7  # in the thumbnail: detail under this,
COARSE = (2.8, 5.6)  # against detail between these
FAINT = 0.005  # the contrast that gives half the quality where there is no noise
SOFT = 0.05  # the sharpness that halves it; blur also removes noise, so contrast alone would miss it
STRIDE = 7  # neighbouring pixels add little to a median
CLIPPED = 0.985  # of the brightest pixel, since some cameras clip below white


@dataclass(frozen=True)
class Quality:
    quality: float = np.nan  # from 0 to 1
    sharpness: float = np.nan
    contrast: float = np.nan
    saturation: float = np.nan


def grade(laid: Laid, finger: Finger) -> Quality:
    """Quality is how far the veins stand above the noise, times focus, times the share that shows them."""
    core = finger.mask.copy()
    core[:RIM] = core[-RIM:] = False
    clipped = finger.unrolled >= CLIPPED * laid.image.max()
    saturation = clipped[core].mean()
    if (core & ~clipped).any():
        core &= ~clipped
    measured = np.flatnonzero(core)[::STRIDE]

    level = log_brightness(finger.unrolled)
    narrow, wide = (cv2.GaussianBlur(level, (0, 0), VEIN_LENGTH, sigmaY=width) for width in VEIN_WIDTHS)
    contrast = np.median(np.abs(narrow - wide).take(measured))
    noise = np.median(np.abs(level - _blur(level, GRAIN)).take(measured))
    visibility = contrast / (contrast + noise + FAINT)
    sharpness = frame_sharpness(laid.thumbnail)
    focus = sharpness / (sharpness + SOFT)
    shown = finger.mask.mean() * (1 - saturation)
    return Quality(
        quality=float(visibility * focus * shown * finger.outline.certainty),
        sharpness=sharpness,
        contrast=float(contrast),
        saturation=float(saturation),
    )


def frame_sharpness(thumbnail: np.ndarray) -> float:
    """Fine detail over coarse detail, in the whole frame: veins are soft even in focus, and edges are not."""
    fine = thumbnail - _blur(thumbnail, FINE)
    coarse = _blur(thumbnail, COARSE[0]) - _blur(thumbnail, COARSE[1])
    # Fourth powers let the few sharpest places outweigh the noise everywhere.
    fine, coarse = (np.square(np.square(detail)).mean() for detail in (fine, coarse))
    return float(fine / max(coarse, 1e-20)) ** 0.25


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)

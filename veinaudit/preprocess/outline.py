"""Two smooth edges, fitted to the network's mask and refined on the image."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.linalg import solveh_banded

from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.thumbnails import SIDE

# Lengths are in pixels of the thumbnail. The values were chosen on drawn scenes and the tuning data.
HAZE = 0.15  # a chance this near 0 or 1 counts as sure, or a plain background would add up to a finger
MIN_WIDTH = 4
MIN_LENGTH = SIDE // 5
TIP = 0.6  # of the usual width; where a finger is narrower, it is ending
END = 3  # columns dropped at an end inside the frame, which would be a vein that all fingers share
HIDDEN = 0.1  # of the half-width: how far an edge that never shows is taken to lie outside the frame
HIDDEN_WEIGHT = 0.01
STIFFNESS = 400  # an edge follows bends that are longer than about a third of the frame
STRAY = 1.0  # a column this far from the fitted edge counts half
FINE = 3  # rows of the image that refinement reads for each of the thumbnail's
REACH = 1.0  # how far refinement looks from the network's edge
FAINT_STEP = 0.02  # in brightness over the finger's; a step this small counts half against the network


@dataclass(frozen=True)
class Outline:
    edges: np.ndarray  # (2, SIDE): top and bottom, as fractions of the image's height
    present: np.ndarray  # (SIDE,): the columns between the finger's ends
    certainty: float  # the overlap with the true outline that the network's masks lead one to expect


def whole_frame() -> Outline:
    """The outline of a crop, whose edges lie outside it."""
    edges = np.array([[-HIDDEN / 2], [1 + HIDDEN / 2]]).repeat(SIDE, axis=1)
    return Outline(edges, np.ones(SIDE, bool), 1.0)


def fit_outline(image: np.ndarray, masks: Sequence[np.ndarray]) -> Outline:
    """The outline of a horizontal finger, from the network's masks. Empty ones raise AcquisitionError."""
    masks = [np.clip((each - HAZE) / (1 - 2 * HAZE), 0, 1) for each in masks]
    mask = _largest_patch(np.mean(masks, axis=0))
    width = mask.sum(axis=0)
    if np.count_nonzero(width > MIN_WIDTH) < MIN_LENGTH:
        raise AcquisitionError("no finger found")
    wide = width > TIP * np.median(width[width > MIN_WIDTH])
    present = _longest_run(wide)
    middle = (np.arange(SIDE) + 0.5) @ mask / np.maximum(width, 1e-6)
    fine = _fine_rows(image, mask)
    top = _fit_edge(middle - width / 2, width, mask, present, middle, fine)
    bottom = SIDE - _fit_edge(
        SIDE - middle - width / 2, width, mask[::-1], present, SIDE - middle, fine[::-1]
    )
    tip = (mask > 0.5) & ~wide  # left out on purpose, so there only the network's doubt counts
    certainty = min(_overlap(top, bottom, present, np.where(tip, 1 - each, each)) for each in masks)
    return Outline(np.array([top, bottom]) / SIDE, _without_ends(present), certainty)


def _largest_patch(mask: np.ndarray) -> np.ndarray:
    """The mask, without what is not joined to its largest part."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((mask > 0.5).view(np.uint8), connectivity=4)
    if len(stats) < 2:
        return np.zeros_like(mask)
    patch = labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    return mask * cv2.dilate(patch.view(np.uint8), np.ones((5, 3)))


def _longest_run(marked: np.ndarray) -> np.ndarray:
    run = np.cumsum(~marked)
    return marked & (run == np.bincount(run[marked]).argmax())


def _without_ends(present: np.ndarray) -> np.ndarray:
    if present.sum() < MIN_LENGTH:
        return present
    return cv2.erode(present.view(np.uint8), np.ones((2 * END + 1, 1))).ravel() > 0


def _fine_rows(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The image with the thumbnail's columns and more rows, in units of the finger's brightness."""
    narrow = cv2.resize(image, (SIDE, len(image)), interpolation=cv2.INTER_AREA)
    interpolation = cv2.INTER_AREA if len(image) > FINE * SIDE else cv2.INTER_LINEAR
    fine = cv2.resize(narrow, (SIDE, FINE * SIDE), interpolation=interpolation)
    brightness = np.average(fine[FINE // 2 :: FINE], weights=mask)
    return cv2.GaussianBlur(fine, (0, 0), 1) / max(brightness, 1e-6)


def _fit_edge(
    edge: np.ndarray,
    width: np.ndarray,
    mask: np.ndarray,
    present: np.ndarray,
    middle: np.ndarray,
    fine: np.ndarray,
) -> np.ndarray:
    """The top edge, from where each column of the mask puts it."""
    above_middle = np.arange(SIDE)[:, None] < middle
    vagueness = (mask * (1 - mask) * above_middle).sum(axis=0)  # about how far the edge may be off
    hidden = np.clip(2 * mask[0] - 1, 0, 1)  # the finger runs off the frame here
    weight = present * (1 - hidden) / (1 + (2 * vagueness) ** 2)
    beyond = -HIDDEN * width / 2
    guess_weight = present * hidden * HIDDEN_WEIGHT + 1e-6

    def fitted(seen: np.ndarray) -> np.ndarray:
        trust = weight
        for _ in range(2):
            total = trust + guess_weight
            curve = _smooth((trust * seen + guess_weight * beyond) / total, total)
            trust = weight / (1 + ((seen - curve) / STRAY) ** 2)
        return curve

    return fitted(_nearest_step(fitted(edge), fine))


def _smooth(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whittaker's smoother: a weighted fit with a penalty on bending. It runs on where weights end."""
    bands = np.empty((3, len(values)))
    bands[:] = STIFFNESS * np.array([[6], [-4], [1]])
    bands[0, [0, 1, -2, -1]] = STIFFNESS * np.array([1, 5, 5, 1])
    bands[1, [0, -2]] = -2 * STIFFNESS
    bands[0] += weights
    return solveh_banded(bands, weights * values, lower=True, check_finite=False)


def _nearest_step(edge: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Move an edge to the centre of the step in brightness beside it, where there is one."""
    steps = np.diff(fine, axis=0) ** 2
    places = np.arange(1, len(fine), dtype=np.float32)[:, None] / FINE
    distance = (places - edge.astype(np.float32)) / (2 * REACH)
    pull = steps * np.maximum(1 - distance**2, 0) ** 2
    return ((pull * places).sum(axis=0) + FAINT_STEP**2 * edge) / (pull.sum(axis=0) + FAINT_STEP**2)


def _overlap(top: np.ndarray, bottom: np.ndarray, present: np.ndarray, mask: np.ndarray) -> float:
    """Intersection over union, between a fitted band and a mask of chances."""
    rows = np.arange(SIDE)[:, None]
    band = present * np.clip(np.minimum(rows + 1, bottom) - np.maximum(rows, top), 0, 1)
    return float(np.minimum(band, mask).sum() / max(np.maximum(band, mask).sum(), 1))

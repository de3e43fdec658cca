"""From a raw image to a finger of one size, unrolled and evenly lit."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.outline import Outline, trace_outline

SHAPE = (64, 160)
ARC = 1.15  # radians round the finger on each side of its midline; beyond that, the rim is glare
END = 7  # columns
MIN_SIDE = 24
MIN_WIDTH = 0.1  # of the frame
CLEAR_EDGE = 0.45  # the sharpness that a finger's edge has at least
MIN_CLARITY = 2.0  # noise alone gives about 1


@dataclass(frozen=True)
class Finger:
    image: np.ndarray  # SHAPE, float32 in [0, 1], veins dark on mid-grey
    mask: np.ndarray  # false beyond the fingertip
    edges: np.ndarray  # (2, columns): top and bottom in the raw image, as fractions of its height
    certainty: float  # from 0 to 1; orders the images that a user should look at


def is_vertical(images: Sequence[np.ndarray]) -> bool:
    """Whether most of these fingers run from top to bottom."""
    return 2 * sum(map(_stands, images)) > len(images)


def _stands(image: np.ndarray) -> bool:
    # A frame is built round a finger, so its shape decides when it is long or shows no outline.
    rows, columns = image.shape
    if max(rows / columns, columns / rows) > 1.7:
        return rows > columns
    lying, standing = _lies_along(image), _lies_along(image.T)
    return rows > columns if max(lying, standing) < 0.15 else standing > lying


def _lies_along(image: np.ndarray) -> float:
    """From 0 to 1: how surely a finger runs along the rows.

    The ends of a scanner's window also make a band, but the finger then crosses it with two sharp steps.
    """
    outline = trace_outline(image)
    unrolled = _unroll(image, outline.edges, 1)
    present = _extent(outline, unrolled.mean(axis=0))
    core = unrolled[16:-16, present][:, 10:-10]
    level = np.log(core + 0.1 * core.max() + 1e-6)
    steps = level[:, 3:] - level[:, :-3]
    crossing = min(np.median(steps.max(axis=1)), np.median(-steps.min(axis=1)))  # a fingertip makes only one
    slender = outline.width * image.shape[0] < 0.9 * present.mean() * image.shape[1]
    return outline.certainty * (_is_edge(outline) and slender) / (1 + float(crossing / 0.25) ** 2)


def is_cropped(images: Sequence[np.ndarray]) -> bool:
    """Whether most of these horizontal fingers fill their frames."""
    return 2 * sum(not _is_edge(trace_outline(image)) for image in images) > len(images)


def _is_edge(outline: Outline) -> bool:
    """Whether the trace met the finger's edge. An enhanced crop's veins are as sharp, but all alike."""
    return _clearest(outline) > CLEAR_EDGE and outline.prominence > 2 and outline.width > MIN_WIDTH


def _clearest(outline: Outline) -> float:
    """The sharper edge's sharpness, over its better half: a finger may end well inside the frame."""
    ranked = np.sort(outline.sharpness, axis=1)
    return float(ranked[:, ranked.shape[1] // 2 :].mean(axis=1).max())


def check_picture(image: np.ndarray) -> np.ndarray:
    if min(image.shape) < MIN_SIDE:
        raise AcquisitionError("image too small")
    if np.ptp(image) < 3 / 255 * image.max() or not image.any():
        raise AcquisitionError("blank image")
    return image


def normalise(image: np.ndarray, cropped: bool) -> Finger:
    """Normalise a horizontal finger, or raise AcquisitionError if the image shows none."""
    check_picture(image)
    present = np.ones(SHAPE[1], bool)
    if cropped:
        edges, reach, certainty = np.array([[0.0, 0.0], [1.0, 1.0]]), 1 / np.sin(ARC), 1.0
        unrolled = _unroll(image, edges, reach)
    else:
        outline = trace_outline(image)
        edges, reach, certainty = outline.edges, 1.0, outline.certainty
        if outline.width < MIN_WIDTH / 2 or (_clearest(outline) < CLEAR_EDGE / 2 and outline.width < 0.8):
            raise AcquisitionError("no finger found")
        unrolled = _unroll(image, edges, reach)
        present = _extent(outline, unrolled.mean(axis=0))
        if not present.all():  # the trace beyond the ends must not tilt the axis
            unrolled = _unroll(image, edges, reach, present)
    clarity = _clarity(image, edges, present)
    if clarity < MIN_CLARITY:
        raise AcquisitionError("no finger found")
    flat = np.full(SHAPE, 0.5, np.float32)
    flat[:, present] = _flatten(unrolled[:, present])
    return Finger(flat, np.broadcast_to(present, SHAPE).copy(), edges, certainty * (1 - 1 / clarity))


def _extent(outline: Outline, brightness: np.ndarray) -> np.ndarray:
    """The columns between the finger's ends. Beyond an end, there is no edge or no light."""
    at_border = (outline.edges[0] < 0.02) & (outline.edges[1] > 0.98)
    evidence = np.maximum(outline.sharpness.max(axis=0), at_border)
    lit = brightness > 0.1 * brightness.max()
    gain = cv2.resize(evidence[None], (SHAPE[1], 1))[0] - _clearest(outline) / 4
    gain = np.where(lit, gain, -3)  # what lies beyond a dark gap is the stop that the fingertip rests on
    total = np.concatenate([[0], np.cumsum(gain)])
    stop = int(np.argmax(total - np.minimum.accumulate(total)))
    start = int(np.argmin(total[: stop + 1]))
    # An end inside the frame is an edge across the finger, and would be a vein that all fingers share.
    start, stop = start + END * (start > 0), stop - END * (stop < SHAPE[1])
    columns = np.arange(SHAPE[1])
    return (columns >= start) & (columns < stop) if stop - start >= SHAPE[1] // 4 else columns >= 0


def _unroll(
    image: np.ndarray, edges: np.ndarray, reach: float, present: np.ndarray | None = None
) -> np.ndarray:
    """Sample square to the finger's axis at even angles round it, which turns a roll into a shift."""
    shrink = np.minimum(1, 2 * np.array(SHAPE) / image.shape / (max(np.mean(edges[1] - edges[0]), 0.01), 1))
    tall = image.shape[0] / image.shape[1]
    rows, columns = np.maximum(np.rint(shrink * image.shape), 1).astype(int)
    image = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    top, bottom = cv2.resize(edges, (SHAPE[1], 2))
    along, middle = (np.arange(SHAPE[1]) + 0.5) / SHAPE[1], (top + bottom) / 2
    slope = np.polyfit(along, middle, 1, w=present)[0] * tall
    across = np.sin(np.linspace(-ARC, ARC, SHAPE[0]))[:, None] * reach * (bottom - top) / 2 / (1 + slope**2)
    blur = np.maximum(0.3, (0.4 * columns / SHAPE[1], 0.4 * rows * np.mean(bottom - top) / SHAPE[0]))
    places = np.array([(along - slope * across * tall) * columns, (middle + across) * rows], np.float32) - 0.5
    smooth = cv2.GaussianBlur(image, (0, 0), blur[0], sigmaY=blur[1])
    return cv2.remap(smooth, places[0], places[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _clarity(image: np.ndarray, edges: np.ndarray, present: np.ndarray) -> float:
    """Tissue-sized detail in the middle of the band, as a multiple of what its pixel noise would give."""
    rows, columns = image.shape
    seen = np.flatnonzero(present[np.arange(columns) * SHAPE[1] // columns])
    top, bottom = cv2.resize(edges, (columns, 2))[:, seen] * rows
    height = max(8, round(0.6 * np.median(bottom - top)))
    core = image[
        np.clip(np.rint((top + bottom - height) / 2).astype(int) + np.arange(height)[:, None], 0, rows - 1),
        seen,
    ]
    # Along the finger only, where rigs are uniform. Second differences also ignore a ramp of light.
    blocks = cv2.resize(core, (16, 4), interpolation=cv2.INTER_AREA)
    detail, noise = (np.sqrt(np.mean(np.diff(part, 2, axis=1) ** 2)) for part in (blocks, core))
    return float(detail / (noise * np.sqrt(blocks.size / core.size) + 1e-3 * image.max()))


def _flatten(unrolled: np.ndarray) -> np.ndarray:
    """Remove exposure, uneven light, and the bands that all fingers share: joints and rims."""
    level = np.log(unrolled + 0.02 * unrolled.mean() + 1e-9)
    pad = 15  # an odd reflection continues the slope of the light, so the border gains no false vein
    light = cv2.GaussianBlur(np.pad(level, pad, "reflect", reflect_type="odd"), (0, 0), 5)
    level -= light[pad:-pad, pad:-pad]
    level -= cv2.GaussianBlur(level.mean(axis=0, keepdims=True), (0, 1), 1)
    level -= cv2.blur(level, (81, 1)) / 2
    return np.clip(0.5 + level / (12 * np.median(np.abs(level)) + 1e-6), 0, 1)

"""From a raw image to a finger of one size, unrolled and evenly lit."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.outline import Outline, trace_outline

ROWS, COLUMNS = SHAPE = (64, 160)
MIN_SIDE = 24  # pixels of a raw image
MIN_RANGE = 3 / 255  # of the brightest pixel; an image with less is blank

# Unrolling and flattening, tuned with the default pipeline (docs/benchmarks.md).
ARC = 1.15  # radians round the finger on each side of its midline; beyond that, the rim is glare
OVERSAMPLING = 2  # a large image is first shrunk to this many pixels for each sample
SAMPLE_BLUR = 0.4  # sigma against aliasing, in samples
MIN_BLUR = 0.3  # and in pixels
DARK_FLOOR = 0.02  # of the mean, added so that the logarithm does not magnify noise in the dark
LIGHT_SIGMA = 5  # what is wider is light, not vein
JOINT_SIGMA = 1
RIM_LENGTH = 81  # columns
RIM_DAMPING = 0.5  # only a part, since veins also run along the finger
CONTRAST_SPAN = 12  # median deviations from black to white

# Telling a finger and its layout. These are our own rules of thumb, with no published source.
MIN_WIDTH = 0.1  # of the frame
FILLING_WIDTH = 0.8  # a band this wide needs no visible edge
CLEAR_EDGE = 0.45  # the sharpness that a finger's edge has at least
MIN_PROMINENCE = 2
MIN_CLARITY = 2.0  # noise alone gives about 1
LONG_FRAME = 1.7  # the ratio of its sides
MIN_SURENESS = 0.15  # of an orientation
MAX_STOUTNESS = 0.9  # a finger's width over its length
CROSSING_STEP = 0.25  # in log brightness; a step this high across a band halves its vote
BORDER_GAP = 0.02  # of the frame; an edge this near is the frame's border
MIN_LIGHT = 0.1  # of the brightest column
DARK_PENALTY = 3  # for each column with less
END = 7  # columns dropped at an end inside the frame
CORE = 0.6  # the share of the band's width in which clarity is judged
TISSUE_BLOCKS = (16, 4)  # along and across the core
NOISE_FLOOR = 1e-3  # of the brightest pixel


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
    if max(rows / columns, columns / rows) > LONG_FRAME:
        return rows > columns
    lying, standing = _lies_along(image), _lies_along(image.T)
    return rows > columns if max(lying, standing) < MIN_SURENESS else standing > lying


def _lies_along(image: np.ndarray) -> float:
    """From 0 to 1: how surely a finger runs along the rows.

    The ends of a scanner's window also make a band, but the finger then crosses it with two sharp steps.
    """
    outline = trace_outline(image)
    unrolled = _unroll(image, outline.edges)
    present = _extent(outline, unrolled.mean(axis=0))
    core = unrolled[16:-16, present][:, 10:-10]
    level = np.log(core + 0.1 * core.max() + 1e-6)
    steps = level[:, 3:] - level[:, :-3]
    crossing = min(np.median(steps.max(axis=1)), np.median(-steps.min(axis=1)))  # a fingertip makes only one
    slender = outline.width * image.shape[0] < MAX_STOUTNESS * present.mean() * image.shape[1]
    if not (_is_edge(outline) and slender):
        return 0.0
    return outline.certainty / (1 + float(crossing / CROSSING_STEP) ** 2)


def is_cropped(images: Sequence[np.ndarray]) -> bool:
    """Whether most of these horizontal fingers fill their frames."""
    return 2 * sum(not _is_edge(trace_outline(image)) for image in images) > len(images)


def _is_edge(outline: Outline) -> bool:
    """Whether the trace met the finger's edge. An enhanced crop's veins are as sharp, but all alike."""
    return (
        _clearest(outline) > CLEAR_EDGE and outline.prominence > MIN_PROMINENCE and outline.width > MIN_WIDTH
    )


def _clearest(outline: Outline) -> float:
    """The sharper edge's sharpness, over its better half: a finger may end well inside the frame."""
    ranked = np.sort(outline.sharpness, axis=1)
    return float(ranked[:, ranked.shape[1] // 2 :].mean(axis=1).max())


def check_picture(image: np.ndarray) -> np.ndarray:
    """The image, unless it is too small or blank: that raises AcquisitionError."""
    if min(image.shape) < MIN_SIDE:
        raise AcquisitionError("image too small")
    if np.ptp(image) < MIN_RANGE * image.max() or not image.any():
        raise AcquisitionError("blank image")
    return image


def normalise(image: np.ndarray, cropped: bool) -> Finger:
    """Find a finger, unroll it to 64 x 160, and even out its light.

    Parameters
    ----------
    image : (rows, columns) ndarray of float32
        A horizontal finger, in [0, 1].
    cropped : bool
        Whether the finger fills the frame. If not, its outline and ends are looked for.

    Returns
    -------
    finger : Finger
        The normalised image and its mask, with the outline and how certain that is.

    Raises
    ------
    AcquisitionError
        If the image is too small, is blank, or shows no finger.
    """
    check_picture(image)
    if cropped:
        edges = np.array([[0.0, 0.0], [1.0, 1.0]])
        certainty = 1.0
        unrolled = _unroll(image, edges, reach=1 / np.sin(ARC))  # a crop has no rim to leave out
        present = np.ones(COLUMNS, bool)
    else:
        outline = trace_outline(image)
        if _is_empty(outline):
            raise AcquisitionError("no finger found")
        edges = outline.edges
        certainty = outline.certainty
        unrolled = _unroll(image, edges)
        present = _extent(outline, unrolled.mean(axis=0))
        if not present.all():  # the trace beyond the ends must not tilt the axis
            unrolled = _unroll(image, edges, present=present)

    clarity = _clarity(image, edges, present)
    if clarity < MIN_CLARITY:
        raise AcquisitionError("no finger found")
    certainty *= 1 - 1 / clarity
    flat = np.full(SHAPE, 0.5, np.float32)
    flat[:, present] = _flatten(unrolled[:, present])
    mask = np.broadcast_to(present, SHAPE).copy()
    return Finger(flat, mask, edges, certainty)


def _is_empty(outline: Outline) -> bool:
    """Whether a band misses a finger's width or edge by half. One image is judged more mildly than a vote."""
    if outline.width < MIN_WIDTH / 2:
        return True
    return _clearest(outline) < CLEAR_EDGE / 2 and outline.width < FILLING_WIDTH


def _extent(outline: Outline, brightness: np.ndarray) -> np.ndarray:
    """The columns between the finger's ends. Beyond an end, there is no edge or no light."""
    at_border = (outline.edges[0] < BORDER_GAP) & (outline.edges[1] > 1 - BORDER_GAP)
    evidence = np.maximum(outline.sharpness.max(axis=0), at_border)
    lit = brightness > MIN_LIGHT * brightness.max()
    gain = cv2.resize(evidence[None], (COLUMNS, 1))[0] - _clearest(outline) / 4
    # What lies beyond a dark gap is the stop that the fingertip rests on.
    gain = np.where(lit, gain, -DARK_PENALTY)
    total = np.concatenate([[0], np.cumsum(gain)])
    stop = int(np.argmax(total - np.minimum.accumulate(total)))
    start = int(np.argmin(total[: stop + 1]))
    # An end inside the frame is an edge across the finger, and would be a vein that all fingers share.
    if start > 0:
        start += END
    if stop < COLUMNS:
        stop -= END
    columns = np.arange(COLUMNS)
    return (columns >= start) & (columns < stop) if stop - start >= COLUMNS // 4 else columns >= 0


def _unroll(
    image: np.ndarray, edges: np.ndarray, reach: float = 1.0, present: np.ndarray | None = None
) -> np.ndarray:
    """Sample square to the finger's axis at even angles round it, which turns a roll into a shift.

    `reach` scales the finger's radius, and the axis is fitted to the columns that are `present`.
    """
    aspect = image.shape[0] / image.shape[1]
    image = _shrink(image, edges)
    rows, columns = image.shape

    # Places are fractions of the frame's height and length.
    top, bottom = cv2.resize(edges, (COLUMNS, 2))
    width = bottom - top
    midline = (top + bottom) / 2
    along = (np.arange(COLUMNS) + 0.5) / COLUMNS
    slope = np.polyfit(along, midline, 1, w=present)[0] * aspect
    angles = np.linspace(-ARC, ARC, ROWS)[:, None]
    across = np.sin(angles) * reach * width / 2
    across /= 1 + slope**2  # a cosine for the tilted finger's true width, and one for the tilted section
    x = (along - slope * across * aspect) * columns
    y = (midline + across) * rows
    x, y = np.array([x, y], np.float32) - 0.5  # OpenCV counts from a pixel's centre

    blur_along = max(MIN_BLUR, SAMPLE_BLUR * columns / COLUMNS)
    blur_across = max(MIN_BLUR, SAMPLE_BLUR * rows * width.mean() / ROWS)
    smooth = cv2.GaussianBlur(image, (0, 0), blur_along, sigmaY=blur_across)
    return cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _shrink(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Average away the resolution that unrolling has no use for."""
    width = max(np.mean(edges[1] - edges[0]), 0.01)  # edges may cross
    needed = OVERSAMPLING * np.array(SHAPE) / image.shape / (width, 1)
    scale = np.minimum(1, needed)
    rows, columns = np.maximum(np.rint(scale * image.shape), 1).astype(int)
    return cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)


def _clarity(image: np.ndarray, edges: np.ndarray, present: np.ndarray) -> float:
    """Tissue-sized detail in the middle of the band, as a multiple of what its pixel noise would give."""
    rows, columns = image.shape
    seen = np.flatnonzero(present[np.arange(columns) * COLUMNS // columns])
    top, bottom = cv2.resize(edges, (columns, 2))[:, seen] * rows
    height = max(8, round(CORE * np.median(bottom - top)))
    first = np.rint((top + bottom - height) / 2).astype(int)
    core_rows = np.clip(first + np.arange(height)[:, None], 0, rows - 1)
    core = image[core_rows, seen]
    # Along the finger only, where rigs are uniform. Second differences also ignore a ramp of light.
    blocks = cv2.resize(core, TISSUE_BLOCKS, interpolation=cv2.INTER_AREA)
    detail, noise = (np.sqrt(np.mean(np.diff(part, 2, axis=1) ** 2)) for part in (blocks, core))
    return float(detail / (noise * np.sqrt(blocks.size / core.size) + NOISE_FLOOR * image.max()))


def _flatten(unrolled: np.ndarray) -> np.ndarray:
    """Remove exposure, uneven light, and the bands that all fingers share: joints and rims."""
    floor = DARK_FLOOR * unrolled.mean()
    level = np.log(unrolled + floor + 1e-9)

    # An odd reflection continues the slope of the light, so the border gains no false vein.
    pad = 3 * LIGHT_SIGMA
    padded = np.pad(level, pad, "reflect", reflect_type="odd")
    light = cv2.GaussianBlur(padded, (0, 0), LIGHT_SIGMA)
    level -= light[pad:-pad, pad:-pad]

    joints = level.mean(axis=0, keepdims=True)
    level -= cv2.GaussianBlur(joints, (0, 1), JOINT_SIGMA)
    rims = cv2.blur(level, (RIM_LENGTH, 1))
    level -= RIM_DAMPING * rims

    span = CONTRAST_SPAN * np.median(np.abs(level)) + 1e-6
    return np.clip(0.5 + level / span, 0, 1)

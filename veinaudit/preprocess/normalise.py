"""From an image and its outline to a finger of one size, unrolled and evenly lit."""

from dataclasses import dataclass

import cv2
import numpy as np

from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.layout import Expectation, Laid
from veinaudit.preprocess.outline import Outline, fit_outline, whole_frame

ROWS, COLUMNS = SHAPE = (64, 160)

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
MIN_LIGHT = 0.1  # of the brightest column; a darker one shows only noise

NO_FINGER_ODDS = -2  # below these log-odds an image is refused; nearer to 0 it is only doubted


@dataclass(frozen=True)
class Finger:
    image: np.ndarray  # SHAPE, float32 in [0, 1], veins dark on mid-grey
    mask: np.ndarray  # false beyond the fingertip
    unrolled: np.ndarray  # SHAPE, with the light as it was
    outline: Outline


def normalise(laid: Laid, expected: Expectation) -> Finger:
    """Outline a finger, unroll it to 64 x 160, and even out its light.

    Parameters
    ----------
    laid : Laid
        From `layout.lay`.
    expected : Expectation
        Of whether the finger fills the frame.

    Returns
    -------
    finger : Finger

    Raises
    ------
    AcquisitionError
        If the image shows no finger.
    """
    if laid.finger_odds < NO_FINGER_ODDS:
        raise AcquisitionError("no finger found")
    is_crop = laid.crop_odds + expected.crop > 0
    outline = whole_frame() if is_crop else fit_outline(laid.image, laid.masks)
    present = outline.present.repeat(COLUMNS // len(outline.present))
    unrolled = _unroll(laid.image, outline.edges, present)
    brightness = unrolled.mean(axis=0)
    if not is_crop:
        present &= brightness >= MIN_LIGHT * brightness[present].max()
    flat = np.full(SHAPE, 0.5, np.float32)
    flat[:, present] = _flatten(unrolled[:, present])
    return Finger(flat, np.broadcast_to(present, SHAPE).copy(), unrolled, outline)


def _unroll(image: np.ndarray, edges: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Sample square to the finger's axis at even angles round it, which turns a roll into a shift.

    The axis is fitted to the columns that are `present`.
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
    across = np.sin(angles) * width / 2
    across /= 1 + slope**2  # a cosine for the tilted finger's true width, and one for the tilted section
    x = (along - slope * across * aspect) * columns
    y = (midline + across) * rows
    x, y = np.array([x, y], np.float32) - 0.5  # OpenCV counts from a pixel's centre

    blur_along = max(MIN_BLUR, SAMPLE_BLUR * columns / COLUMNS)
    blur_across = max(MIN_BLUR, SAMPLE_BLUR * rows * width[present].mean() / ROWS)
    smooth = cv2.GaussianBlur(image, (0, 0), blur_along, sigmaY=blur_across)
    return cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _shrink(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Average away the resolution that unrolling has no use for."""
    width = max(np.mean(edges[1] - edges[0]), 0.01)  # edges may cross
    needed = OVERSAMPLING * np.array(SHAPE) / image.shape / (width, 1)
    scale = np.minimum(1, needed)
    rows, columns = np.maximum(np.rint(scale * image.shape), 1).astype(int)
    return cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)


def log_brightness(unrolled: np.ndarray) -> np.ndarray:
    floor = DARK_FLOOR * unrolled.mean()
    return np.log(unrolled + floor + 1e-9)


def _flatten(unrolled: np.ndarray) -> np.ndarray:
    """Remove exposure, uneven light, and the bands that all fingers share: joints and rims."""
    level = log_brightness(unrolled)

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

"""Images as scanners save them."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from veinaudit.errors import WHOLE_TABLE, AcquisitionError, Problem, refuse

MAX_PIXELS = 50_000_000  # far beyond any vein scanner; 200 MB as float32
BIT_DEPTHS = (8, 10, 12, 16)  # of common sensors
OVERSHOOT = 2  # filters overshoot a little, so floats below this still mean [0, 1]; a rule of thumb

# One grey level of an 8-bit image, once it is saved as it is, stretched or shifted to 16 bits,
# shifted or stretched to 12 bits, or shifted to 10 bits.
LEVEL_STEPS = (1, 257, 256, 16, 4095 / 255, 4)
UNIT_STEPS = (1 / 255,)  # the same, as floats in [0, 1]
# Both allow for the rounding of float32, with a margin that is not tuned.
FLOAT_SLACK = 1e-4
HIGHEST_LEVEL = 255.001
ROW_STRIDE = 16  # of a quick first test; it affects only speed

# A bad file is reported as a failure to acquire; OpenCV would print C++ errors about it too.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # type: ignore[union-attr]  # moved after OpenCV 4.11


def read_image(data: bytes) -> np.ndarray:
    """Decode an image to grey levels.

    Parameters
    ----------
    data : bytes
        The content of a PNG, BMP, JPEG, TIFF or PGM file, in grey or colour, of any bit depth.

    Returns
    -------
    ndarray of float32, shape (rows, columns)
        Grey levels in [0, 1], upright by EXIF. The bit depth is judged from the values.

    Raises
    ------
    AcquisitionError
        If the file is unreadable, has more than `MAX_PIXELS` pixels, or has values that are not finite.
    """
    if _too_large(io.BytesIO(data)):
        raise AcquisitionError(f"image of more than {MAX_PIXELS:,} pixels")
    encoded = np.frombuffer(data, np.uint8)
    try:
        pixels = cv2.imdecode(encoded, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise AcquisitionError("unreadable or truncated file")
    pixels, white = _judge_depth(pixels)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    grey = pixels.astype(np.float32) / np.float32(white)
    return np.minimum(grey, 1)


def check_pixel_limit(paths: Iterable[Path | str]) -> None:
    """Refuse images over the limit, from their headers alone. Unreadable ones fail later."""
    problems = []
    for path in paths:
        if _too_large(path):
            cause = f"{path} has more than the limit of {MAX_PIXELS:,} pixels; scale it down"
            problems.append(Problem(WHOLE_TABLE, cause))
    refuse("The data set", problems)


def _too_large(file: Path | str | io.BytesIO) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            return image.width * image.height > MAX_PIXELS
    except Image.DecompressionBombError:
        return True
    except Exception:  # a header that Pillow cannot parse is left to the decoder
        return False


def _judge_depth(pixels: np.ndarray) -> tuple[np.ndarray, int]:
    """The pixels and their white level. Files do not say how many of their bits are in use."""
    if pixels.dtype == np.uint8:
        return pixels, 255
    low = float(pixels.min())
    high = float(pixels.max())
    span = high - low
    if not np.isfinite(span):
        raise AcquisitionError("pixel values that are not finite")
    if low < 0:  # signed data has no agreed black level
        stretched = (pixels.astype(np.float64) - low) / (span or 1)
        return stretched.astype(np.float32), 1

    # An exact copy of an 8-bit image becomes that image again, so that it scores bit for bit alike.
    in_unit_range = pixels.dtype.kind == "f" and high <= 1
    steps = UNIT_STEPS if in_unit_range else LEVEL_STEPS
    for step in steps:
        if high > HIGHEST_LEVEL * step:
            continue
        if _all_multiples(pixels[::ROW_STRIDE], step) and _all_multiples(pixels, step):
            return np.rint(pixels / step).astype(np.uint8), 255
    return pixels.astype(np.float32), _white_level(high)


def _all_multiples(pixels: np.ndarray, step: float) -> bool:
    """Whether every value is a multiple of `step`, but for what saving it may have rounded."""
    is_float = pixels.dtype.kind == "f"
    slack = FLOAT_SLACK * min(step, 1) if is_float else 0.5
    nearest = np.rint(pixels / step) * step
    return np.abs(nearest - pixels).max() < slack


def _white_level(brightest: float) -> int:
    if brightest < OVERSHOOT:
        return 1
    for bits in BIT_DEPTHS:
        if brightest < 2**bits:
            return 2**bits - 1
    return int(brightest)

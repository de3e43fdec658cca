"""Images as scanners save them."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from veinaudit.datasets.tables import refuse
from veinaudit.errors import AcquisitionError

MAX_PIXELS = 50_000_000

# A bad file is reported as a failure to acquire; OpenCV would print C++ errors about it too.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # type: ignore[union-attr]  # moved after OpenCV 4.11


def read_image(data: bytes) -> np.ndarray:
    """Decode a file's bytes to float32 grey levels in [0, 1], (rows, columns), upright by EXIF."""
    if _too_large(io.BytesIO(data)):
        raise AcquisitionError(f"image of more than {MAX_PIXELS:,} pixels")
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise AcquisitionError("unreadable or truncated file")
    white = 255
    if pixels.dtype != np.uint8:
        pixels, white = _depth(pixels)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return np.minimum(pixels.astype(np.float32) / np.float32(white), 1)


def check_pixel_limit(paths: Iterable[Path | str]) -> None:
    """Refuse images over the limit, from their headers alone. Unreadable ones fail later."""
    cause = f"has more than the limit of {MAX_PIXELS:,} pixels; scale it down"
    refuse("The data set", [(0, f"{path} {cause}") for path in paths if _too_large(path)])


def _too_large(file: Path | str | io.BytesIO) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            return image.width * image.height > MAX_PIXELS
    except Image.DecompressionBombError:
        return True
    except Exception:  # a header that Pillow cannot parse is left to the decoder
        return False


def _depth(pixels: np.ndarray) -> tuple[np.ndarray, int]:
    """The pixels and their white level. Files do not say how many of their bits are in use."""
    low, high = float(pixels.min()), float(pixels.max())
    if not np.isfinite(high - low):
        raise AcquisitionError("pixel values that are not finite")
    if low < 0:  # signed data has no agreed black level
        return ((pixels.astype(np.float64) - low) / (high - low or 1)).astype(np.float32), 1
    # An exact copy of an 8-bit image becomes that image again, so that it scores bit for bit alike.
    whole = pixels.dtype.kind != "f"
    for step in (1, 257, 256, 16, 4095 / 255, 4) if high > 1 or whole else (1 / 255,):
        slack = 0.5 if whole else 1e-4 * min(step, 1)  # what saving the copy may have rounded
        parts = (pixels[::16], pixels)  # a few rows rule out most steps quickly
        if high <= 255.001 * step and all(np.abs(np.rint(p / step) * step - p).max() < slack for p in parts):
            return np.rint(pixels / step).astype(np.uint8), 255
    # Filters overshoot a little, so floats just above 1 still mean [0, 1].
    white = 1 if high < 2 else next((2**bits - 1 for bits in (8, 10, 12, 16) if high < 2**bits), int(high))
    return pixels.astype(np.float32), white

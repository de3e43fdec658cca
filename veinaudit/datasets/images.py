"""Images as scanners save them."""

import io
import logging
from collections.abc import Iterable
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from veinaudit.errors import WHOLE_TABLE, AcquisitionError, Problem, refuse

MAX_PIXELS = 50_000_000  # far beyond any vein scanner; 200 MB as float32
BIT_DEPTHS = (8, 10, 12, 16)  # of common sensors
OVERSHOOT = 2  # filters overshoot a little, so floats below this still mean [0, 1]; a rule of thumb
PATCH = 3  # the smallest median filter; it removes clusters of up to 4 pixels, and lines
STUCK_RATIO = 2  # a whole bit above the brightest patch, which noise does not reach; a rule of thumb

# One grey level of an 8-bit image, once it is saved as it is, stretched or shifted to 16 bits,
# shifted or stretched to 12 bits, or shifted to 10 bits.
LEVEL_STEPS = (1, 257, 256, 16, 4095 / 255, 4)
UNIT_STEPS = (1 / 255,)  # the same, as floats in [0, 1]
LEVELS = 256  # of an 8-bit image
FLOAT_SLACK = 1e-4  # allows for the rounding of float32, with a margin that is not tuned
ROW_STRIDE = 16  # of a quick first test; it affects only speed

TIFF_STARTS = (b"II", b"MM")  # the two byte orders
# OpenCV misreads many TIFFs of these kinds, and is left only the rest: CMYK, YCbCr and Lab.
GREY_OR_RGB = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)
# By the Orientation tag of TIFF 6.0, what it takes to set an image upright, in this order.
TRANSPOSED = (5, 6, 7, 8)
ROWS_REVERSED = (3, 4, 7, 8)
COLUMNS_REVERSED = (2, 3, 6, 7)

# A bad file is reported as a failure to acquire; the decoders would print errors about it too.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # type: ignore[union-attr]  # moved after OpenCV 4.11
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_image(data: bytes) -> np.ndarray:
    """Decode an image to grey levels.

    Parameters
    ----------
    data : bytes
        The content of a PNG, BMP, JPEG, TIFF or PGM file, in grey or colour, of any bit depth.

    Returns
    -------
    ndarray of float32, shape (rows, columns)
        Grey levels in [0, 1], upright by EXIF. The bit depth is judged from the values,
        and stuck pixels above its white level are clipped.

    Raises
    ------
    AcquisitionError
        If the file is unreadable, has more than `MAX_PIXELS` pixels, or has values that are not finite.
    """
    if _too_large(io.BytesIO(data)):
        raise AcquisitionError(f"image of more than {MAX_PIXELS:,} pixels")
    try:
        pixels = _decode_tiff(data) if data.startswith(TIFF_STARTS) else _decode_with_opencv(data)
    except Exception as error:  # each codec has errors of its own
        raise AcquisitionError("unreadable or truncated file") from error
    pixels, white = _judge_depth(pixels)
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    grey = np.divide(pixels, white, dtype=np.float32)
    return grey.clip(0, 1, out=grey)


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
        return _count_pixels(file) > MAX_PIXELS
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        return True
    except Exception:  # a header that cannot be parsed is left to the decoder
        return False


def _count_pixels(file: Path | str | io.BytesIO) -> int:
    with file if isinstance(file, io.BytesIO) else Path(file).open("rb") as stream:
        is_tiff = stream.read(2) in TIFF_STARTS
        stream.seek(0)
        if is_tiff:  # Pillow cannot open some TIFFs, and warns of truncated ones
            page = TiffFile(stream).pages.first
            return page.imagewidth * page.imagelength * page.imagedepth
        width, height = Image.open(stream).size
        return width * height


def _decode_with_opencv(data: bytes) -> np.ndarray:
    encoded = np.frombuffer(data, np.uint8)
    pixels = cv2.imdecode(encoded, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if pixels is None:
        raise ValueError("OpenCV cannot decode it")
    return pixels


def _decode_tiff(data: bytes) -> np.ndarray:
    """The first page, upright, in grey or in OpenCV's order of blue, green, red."""
    page = TiffFile(io.BytesIO(data)).pages.first
    if page.tags.valueof("PhotometricInterpretation") not in GREY_OR_RGB:
        return _decode_with_opencv(data)
    stored = _stored_samples(data, page)
    pixels = _interpret(stored, page)
    orientation = page.tags.valueof("Orientation")
    if orientation in TRANSPOSED:
        pixels = pixels.swapaxes(0, 1)
    if orientation in ROWS_REVERSED:
        pixels = pixels[::-1]
    if orientation in COLUMNS_REVERSED:
        pixels = pixels[:, ::-1]
    return np.ascontiguousarray(pixels)


def _stored_samples(data: bytes, page: TiffPage) -> np.ndarray:
    if page.compression not in (COMPRESSION.JPEG, COMPRESSION.OJPEG):
        return imagecodecs.tiff_decode(data, index=0)  # libtiff, which is stricter about truncated files
    # That call would flip a JPEG by its orientation and multiply it by its alpha.
    ends = np.add(page.dataoffsets, page.databytecounts)
    if ends.max() > len(data):  # the JPEG decoder would fill in what is missing
        raise ValueError("the pixels end early")
    return page.asarray(maxworkers=1)


def _interpret(stored: np.ndarray, page: TiffPage) -> np.ndarray:
    """The pixels that a TIFF's stored samples stand for, without alpha."""
    planes = stored.reshape(page.shaped)[:, 0]  # planes, rows, columns, samples
    samples = np.concatenate(planes, axis=-1)  # alpha comes last
    if page.photometric == PHOTOMETRIC.PALETTE:
        return np.transpose(page.tags["ColorMap"].value)[samples[..., 0], ::-1]
    pixels = samples[..., 2::-1] if page.photometric == PHOTOMETRIC.RGB else samples[..., 0]
    if page.bitspersample < 8:
        pixels = pixels * np.uint8(255 // (2**page.bitspersample - 1))
    elif page.bitspersample < 16 and pixels.dtype == np.uint16:
        pixels = pixels << (16 - page.bitspersample)
    return _invert(pixels) if page.photometric == PHOTOMETRIC.MINISWHITE else pixels


def _invert(pixels: np.ndarray) -> np.ndarray:
    """Black is judged from the values, since 12 bits stored in 16 may count down from 4,095 or 65,535."""
    if pixels.dtype == np.uint8:
        return 255 - pixels
    if not np.isfinite(pixels).all():
        return pixels  # refused later
    black = _white_level(_without_stuck(pixels).max())
    signed = pixels.astype(np.promote_types(pixels.dtype, np.int32))
    return np.maximum(black - signed, 0)


def _judge_depth(pixels: np.ndarray) -> tuple[np.ndarray, int]:
    """The pixels and their white level. Files do not say how many of their bits are in use."""
    if pixels.dtype == np.uint8:
        return pixels, 255
    if not np.isfinite(pixels).all():
        raise AcquisitionError("pixel values that are not finite")
    low = float(pixels.min())
    if low < 0:  # signed data has no agreed black level
        raised = pixels.astype(np.float64) - low
        stretched = raised / (_without_stuck(raised).max() or 1)
        return stretched.astype(np.float32), 1
    sound = _without_stuck(pixels)
    high = float(sound.max())

    # An exact copy of an 8-bit image becomes that image again, so that it scores bit for bit alike.
    in_unit_range = pixels.dtype.kind == "f" and high <= 1
    steps = UNIT_STEPS if in_unit_range else LEVEL_STEPS
    for step in steps:
        if high >= LEVELS * step:
            continue
        if _all_multiples(sound[::ROW_STRIDE], step) and _all_multiples(sound, step):
            return np.rint(_levels(pixels, step)).astype(np.uint8), 255
    return pixels.astype(np.float32), _white_level(high)


def _without_stuck(pixels: np.ndarray) -> np.ndarray:
    """Stuck pixels set to 0. They stand far above every patch; a real bright area is itself a patch."""
    filterable = pixels if pixels.dtype == np.uint16 else pixels.astype(np.float32)
    medians = cv2.medianBlur(filterable, PATCH)
    limit = STUCK_RATIO * float(medians.max())
    if pixels.max() <= limit:
        return pixels
    return np.where(pixels > limit, 0, pixels)


def _levels(pixels: np.ndarray, step: float) -> np.ndarray:
    """In 8-bit grey levels, not rounded. Anything brighter, such as 4,095 in steps of 16, is white."""
    levels = pixels / step
    return levels.clip(0, 255, out=levels)


def _all_multiples(pixels: np.ndarray, step: float) -> bool:
    """Whether every value is a multiple of `step`, but for what saving it may have rounded."""
    is_float = pixels.dtype.kind == "f"
    slack = FLOAT_SLACK * min(step, 1) if is_float else 0.5
    levels = _levels(pixels, step)
    errors = np.rint(levels) - levels
    return np.abs(errors).max() * step < slack


def _white_level(brightest: float) -> int:
    if brightest < OVERSHOOT:
        return 1
    for bits in BIT_DEPTHS:
        if brightest < 2**bits:
            return 2**bits - 1
    return int(brightest)

"""Steps of the published pipelines. Images are float32 in [0, 1], with the finger horizontal."""

import cv2
import numpy as np


def lee_mask(
    image: np.ndarray, width: int = 40, cut_ends: bool = False, surround: float | None = None
) -> np.ndarray:
    """The finger, between the strongest steps in each column's two halves (Lee, Lee and Park, 2009).

    The finger must be brighter than its background and cross the middle row. `cut_ends` also looks
    for its ends along the rows. `surround` is the grey level assumed around the frame.
    """
    pad = 0 if surround is None else 5
    # Whole numbers add exactly, so that ties between edges do not turn on rounding.
    levels = np.rint(np.pad(image, pad, constant_values=surround or 0) * 255)
    rows, columns = np.ogrid[: levels.shape[0], : levels.shape[1]]
    top, bottom = _edges(levels, width)
    mask = (rows >= top) & (rows <= bottom)
    if cut_ends:
        left, right = _edges(cv2.transpose(levels), width)
        mask &= (columns > left[:, None]) & (columns < int(np.median(right)))
    return mask[pad : pad + image.shape[0], pad : pad + image.shape[1]]


def _edges(levels: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the rows of the largest rise in the upper half and fall in the lower."""
    sums = cv2.boxFilter(levels, -1, (width, 1), None, (width // 2 - 1, 0), False, cv2.BORDER_REPLICATE)
    kernel = np.array([[-1], [-1], [1], [1]], np.float32)
    step = cv2.transpose(cv2.filter2D(sums, -1, kernel, anchor=(0, 1), borderType=cv2.BORDER_REPLICATE))
    half = len(levels) // 2
    return step[:, :half].argmax(axis=1), half + step[:, half:].argmin(axis=1)


def huang_align(image: np.ndarray, mask: np.ndarray, margin: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Turn and shift the finger's midline onto the middle row (Huang, Dai, Li, Tang and Li, 2010).

    The result has `margin` more rows and columns, and is black where the image does not reach.
    """
    rows, columns = mask.shape
    # A column with no finger counts as centred, as it does in bob.bio.vein.
    middle = (mask.argmax(axis=0) + rows - 1 - mask[::-1].argmax(axis=0)) / 2
    slope, intercept = np.polyfit(np.arange(columns), middle, 1)
    cos, sin = np.array([1, slope]) / np.hypot(1, slope)
    lift = rows / 2 - intercept
    source = np.array(
        [[cos, -sin, lift * sin], [sin, cos, -lift * cos]]
    )  # (column, row) of each output pixel

    def warp(pixels: np.ndarray, interpolation: int) -> np.ndarray:
        size = (columns + margin, rows + margin)
        return cv2.warpAffine(pixels, source, size, flags=interpolation | cv2.WARP_INVERSE_MAP)

    return warp(image, cv2.INTER_CUBIC).clip(0, 1), warp(mask.astype(np.uint8), cv2.INTER_NEAREST).view(bool)


def rescale(image: np.ndarray, scale: float) -> np.ndarray:
    """Shrink an image or a bool mask, averaging over each new pixel's area."""
    size = (max(int(image.shape[1] * scale), 1), max(int(image.shape[0] * scale), 1))
    small = cv2.resize(image.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)
    return small > 0.5 if image.dtype == bool else small


def clahe(image: np.ndarray, clip: float = 0.01, tiles: int = 8) -> np.ndarray:
    """Contrast-limited adaptive histogram equalisation. `clip` runs from 0 (none) to 1 (unlimited)."""
    levels = np.rint(np.clip(image, 0, 1) * 255).astype(np.uint8)
    return cv2.createCLAHE(1 + 255 * clip, (tiles, tiles)).apply(levels) / np.float32(255)


def high_frequency_emphasis(image: np.ndarray, cutoff: float = 0.025) -> np.ndarray:
    """Gain 0.6 + 1.2 / (1 + (cutoff / D)^4) at D cycles a pixel. The result may leave [0, 1]."""
    from scipy import fft

    # The cosine transform mirrors the image, so opposite borders do not bleed into each other.
    down, right = (np.arange(n, dtype=np.float32) / (2 * n) for n in image.shape)
    power = (down[:, None] ** 2 + right**2) ** 2
    return fft.idctn(fft.dctn(image) * (0.6 + 1.2 * power / (power + cutoff**4)))


def circular_gabor(image: np.ndarray, sigma: float = 5, frequency: float = 0.101) -> np.ndarray:
    """Filter with a Gaussian times a cosine of the radius (`frequency` in cycles a pixel)."""
    reach = int(np.ceil(3 * sigma))
    radius = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1])
    envelope, wave = np.exp(-(radius**2) / (2 * sigma**2)), np.cos(2 * np.pi * frequency * radius)
    # With a sum of zero, plain shading gives no response.
    kernel = envelope * (wave - np.average(wave, weights=envelope)) / envelope.sum()
    return cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE)

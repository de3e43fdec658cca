"""Steps of the published pipelines. Images are float32 in [0, 1], with the finger horizontal."""

import cv2
import numpy as np

SURROUND = 5  # pixels of padding round the frame, as in bob.bio.vein
STEP = np.array([[-1], [-1], [1], [1]], np.float32)  # a column of the Lee mask, which is 4 rows high

# The gain of high-frequency emphasis rises from LOW_GAIN by BOOST. Only the salzburg-enhanced preset uses it.
LOW_GAIN = 0.6
BOOST = 1.2


def lee_mask(
    image: np.ndarray, width: int = 40, cut_ends: bool = False, surround: float | None = None
) -> np.ndarray:
    """Find the finger between the strongest steps in each column's two halves [1]_.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A finger that is brighter than its background and crosses the middle row.
    width : int, optional
        How many columns a step is summed over.
    cut_ends : bool, optional
        Whether to look for the finger's ends too, along the rows.
    surround : float, optional
        The grey level assumed around the frame. By default, the border's own pixels continue.

    Returns
    -------
    mask : (rows, columns) ndarray of bool
        True on the finger.

    References
    ----------
    .. [1] E. C. Lee, H. C. Lee and K. R. Park, "Finger vein recognition using minutia-based alignment
           and local binary pattern-based feature extraction", International Journal of Imaging Systems
           and Technology 19(3), 2009. doi:10.1002/ima.20193
    """
    if surround is not None:
        padded = np.pad(image, SURROUND, constant_values=surround)
        frame = slice(SURROUND, -SURROUND)
        return lee_mask(padded, width, cut_ends)[frame, frame]

    # Whole numbers add exactly, so that ties between edges do not turn on rounding.
    levels = np.rint(image * 255)
    rows, columns = image.shape
    row, column = np.ogrid[:rows, :columns]
    top, bottom = _edges(levels, width)
    mask = (row >= top) & (row <= bottom)
    if cut_ends:
        left, right = _edges(cv2.transpose(levels), width)
        end = int(np.median(right))
        mask &= (column > left[:, None]) & (column < end)
    return mask


def _edges(levels: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the rows of the largest rise in the upper half and fall in the lower."""
    border = cv2.BORDER_REPLICATE
    anchor = (width // 2 - 1, 0)
    sums = cv2.boxFilter(levels, -1, (width, 1), anchor=anchor, normalize=False, borderType=border)
    rise = cv2.filter2D(sums, -1, STEP, anchor=(0, 1), borderType=border)
    rise = cv2.transpose(rise)  # a search along rows is faster
    half = len(levels) // 2
    top = rise[:, :half].argmax(axis=1)
    bottom = half + rise[:, half:].argmin(axis=1)
    return top, bottom


def huang_align(image: np.ndarray, mask: np.ndarray, margin: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Turn and shift the finger's midline onto the middle row [1]_.

    Parameters
    ----------
    image : (rows, columns) ndarray
        The finger.
    mask : (rows, columns) ndarray of bool
        True on the finger. The midline is a straight line fitted between its edges.
    margin : int, optional
        Rows and columns to add at the bottom and the right.

    Returns
    -------
    image : (rows + margin, columns + margin) ndarray
        The aligned finger, black where the original does not reach.
    mask : (rows + margin, columns + margin) ndarray of bool
        Its mask.

    References
    ----------
    .. [1] B. Huang, Y. Dai, R. Li, D. Tang and W. Li, "Finger-vein authentication based on wide line
           detector and pattern normalization", 20th International Conference on Pattern Recognition,
           2010. doi:10.1109/ICPR.2010.316
    """
    rows, columns = mask.shape
    # A column with no finger counts as centred, as it does in bob.bio.vein.
    top = mask.argmax(axis=0)
    bottom = rows - 1 - mask[::-1].argmax(axis=0)
    midline = (top + bottom) / 2
    slope, intercept = np.polyfit(np.arange(columns), midline, 1)
    cos, sin = np.array([1, slope]) / np.hypot(1, slope)
    lift = rows / 2 - intercept
    # From an output pixel's (column, row) to its place in the input.
    source = np.array([[cos, -sin, lift * sin], [sin, cos, -lift * cos]])

    size = (columns + margin, rows + margin)
    inverse = cv2.WARP_INVERSE_MAP
    image = cv2.warpAffine(image, source, size, flags=cv2.INTER_CUBIC | inverse)
    mask = cv2.warpAffine(mask.astype(np.uint8), source, size, flags=cv2.INTER_NEAREST | inverse)
    return image.clip(0, 1), mask.view(bool)


def rescale(image: np.ndarray, scale: float) -> np.ndarray:
    """Shrink an image or a mask, averaging over each new pixel's area.

    Parameters
    ----------
    image : (rows, columns) ndarray
        Grey levels, or a bool mask.
    scale : float
        The factor for both sides. They are rounded down, to no less than one pixel.

    Returns
    -------
    small : ndarray
        float32 grey levels, or a mask that is true where most of a pixel's area was.
    """
    rows, columns = (max(int(side * scale), 1) for side in image.shape)
    levels = image.astype(np.float32, copy=False)
    small = cv2.resize(levels, (columns, rows), interpolation=cv2.INTER_AREA)
    return small > 0.5 if image.dtype == bool else small


def clahe(image: np.ndarray, clip: float = 0.01, tiles: int = 8) -> np.ndarray:
    """Apply contrast-limited adaptive histogram equalisation, at 8 bits.

    The defaults are our own choice, not published settings.

    Parameters
    ----------
    image : (rows, columns) ndarray
        Grey levels. Those outside [0, 1] are clipped.
    clip : float, optional
        The limit on contrast, from 0 (no enhancement) to 1 (unlimited).
    tiles : int, optional
        How many tiles lie along each side.

    Returns
    -------
    equalised : (rows, columns) ndarray of float32
        Grey levels in [0, 1].
    """
    levels = np.rint(np.clip(image, 0, 1) * 255)
    limit = 1 + 255 * clip  # OpenCV counts it in multiples of a flat histogram
    equaliser = cv2.createCLAHE(limit, (tiles, tiles))
    return equaliser.apply(levels.astype(np.uint8)) / np.float32(255)


def high_frequency_emphasis(image: np.ndarray, cutoff: float = 0.025) -> np.ndarray:
    """Damp shading and boost detail, by a gain of 0.6 + 1.2 / (1 + (cutoff / D)^4) at frequency D.

    Parameters
    ----------
    image : (rows, columns) ndarray
        Grey levels.
    cutoff : float, optional
        The frequency at which the gain is halfway up, in cycles a pixel.

    Returns
    -------
    emphasised : (rows, columns) ndarray
        Grey levels, which may leave [0, 1].
    """
    from scipy import fft

    # The cosine transform mirrors the image, so opposite borders do not bleed into each other.
    down, right = (np.arange(n, dtype=np.float32) / (2 * n) for n in image.shape)
    fourth_power = (down[:, None] ** 2 + right**2) ** 2  # of the frequency
    gain = LOW_GAIN + BOOST * fourth_power / (fourth_power + cutoff**4)
    return fft.idctn(fft.dctn(image) * gain)


def circular_gabor(image: np.ndarray, sigma: float = 5, frequency: float = 0.101) -> np.ndarray:
    """Filter with a Gaussian envelope times a cosine of the radius.

    Parameters
    ----------
    image : (rows, columns) ndarray
        Grey levels.
    sigma : float, optional
        Width of the envelope, in pixels. It is cut off at three times that.
    frequency : float, optional
        Frequency of the cosine, in cycles a pixel.

    Returns
    -------
    response : (rows, columns) ndarray
        Negative on dark lines, and 0 on plain shading.
    """
    reach = int(np.ceil(3 * sigma))
    offsets = np.arange(-reach, reach + 1)
    radius = np.hypot(offsets[:, None], offsets)
    envelope = np.exp(-(radius**2) / (2 * sigma**2))
    wave = np.cos(2 * np.pi * frequency * radius)
    wave -= np.average(wave, weights=envelope)  # our choice: a kernel that sums to zero ignores shading
    kernel = envelope * wave / envelope.sum()
    return cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE)

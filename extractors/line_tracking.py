"""Repeated line tracking: random walks that follow dark valleys visit veins most often."""

import cv2
import numpy as np

from extractors.compiling import njit

from .checks import check_shapes

STEPS = np.array([(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c])

# The chances that a step must keep to the walk's horizontal or vertical heading, as in bob.bio.vein.
ALONG = 0.5
ACROSS = 0.25

# Knuth's linear congruential generator. Each walk has its own state.
MULTIPLIER = np.uint64(6364136223846793005)
INCREMENT = np.uint64(1442695040888963407)


def line_tracking(
    image: np.ndarray,
    mask: np.ndarray,
    walks: int = 3000,
    profile: int = 21,
    seed: int = 0,
    closing: int = 0,
    min_depth: float = 0,
) -> np.ndarray:
    """Find veins by repeated line tracking.

    Each walk starts at a random pixel and takes the deepest step open to it, until it is boxed in or
    no step is deep enough [1]_. Veins are the pixels visited more often than the median visited pixel.

    Parameters
    ----------
    image : (rows, columns) ndarray
        A finger with dark veins.
    mask : (rows, columns) ndarray of bool
        True on the finger. Walks stay inside it.
    walks : int, optional
        How many walks to take.
    profile : int, optional
        Width in pixels of the cross-section that a valley is measured on.
    seed : int, optional
        Seeds the walks, so that the result depends only on the arguments.
    closing : int, optional
        Radius in pixels of a disc that closes gaps in the visit counts. 0 leaves them open.
    min_depth : float, optional
        The depth that a step's valley must exceed, in the units of `image`. Depth is the sum of the
        cross-section's two ends less twice its centre.

    Returns
    -------
    veins : (rows, columns) ndarray of bool
        True on veins.

    References
    ----------
    .. [1] N. Miura, A. Nagasaka and T. Miyatake, "Feature extraction of finger-vein patterns based on
           repeated line tracking and its application to personal identification", Machine Vision and
           Applications 15(4), 194-203, 2004.
    """
    check_shapes(image, mask)
    mask = np.asarray(mask, bool)
    half_profile = profile // 2
    clear = slice(half_profile + 1, -half_profile - 1)  # where a whole profile fits in the image
    inside = np.zeros_like(mask)
    inside[clear, clear] = mask[clear, clear]
    if not inside.any():
        return inside

    rng = np.random.default_rng(seed)
    starts = rng.choice(np.flatnonzero(inside), walks)
    states = rng.integers(1, 2**63, walks, np.uint64)
    steps, reaches = _flat_offsets(mask.shape[1], half_profile)
    pixels = np.ascontiguousarray(image, np.float32).ravel()
    visits = _walk(pixels, inside.ravel(), starts, states, steps, reaches, float(min_depth))
    visits = visits.reshape(mask.shape)

    if closing:
        side = 2 * closing + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        visits = cv2.morphologyEx(visits, cv2.MORPH_CLOSE, disc)
    if not visits.any():
        return np.zeros_like(mask)
    threshold = np.median(visits[visits > 0])
    return mask & (visits > threshold)


def _flat_offsets(columns: int, half_profile: int) -> tuple[np.ndarray, np.ndarray]:
    """Each step, and the reach of the profile at right angles to it, as offsets in a flattened image."""
    strides = np.array([columns, 1])
    down, right = STEPS.T
    normals = np.array([right, -down]) / np.hypot(down, right)
    reaches = np.rint(half_profile * normals).astype(np.int64)
    return STEPS @ strides, strides @ reaches


@njit(cache=True, nogil=True)
def _walk(
    pixels: np.ndarray,
    inside: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    steps: np.ndarray,
    reaches: np.ndarray,
    min_depth: float,
) -> np.ndarray:
    """How many walks pass each pixel. A walk takes the deepest step open to it, until none is."""
    visits = np.zeros(len(pixels), np.float32)
    last_walk = np.full(len(pixels), -1, np.int32)
    for walk in range(len(starts)):
        here = starts[walk]
        state = states[walk]
        down = 1 if state & np.uint64(1) else -1
        right = 1 if state & np.uint64(2) else -1
        while here >= 0:
            state = state * MULTIPLIER + INCREMENT
            chance = (state >> np.uint64(40)) / 2**24  # the top 24 bits, as a number in [0, 1)
            best = -1
            deepest = min_depth
            for k in range(len(STEPS)):
                if chance < ALONG:
                    allowed = STEPS[k, 1] == right
                else:
                    allowed = STEPS[k, 0] == down or chance >= ALONG + ACROSS
                there = here + steps[k]
                if allowed and inside[there] and last_walk[there] != walk:
                    banks = pixels[there + reaches[k]] + pixels[there - reaches[k]]
                    depth = banks - 2 * pixels[there]
                    if depth > deepest:
                        best = there
                        deepest = depth
            if best >= 0:
                last_walk[here] = walk
                visits[here] += 1
            here = best
    return visits

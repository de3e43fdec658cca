"""Repeated line tracking: random walks that follow dark valleys visit veins most often."""

import cv2
import numpy as np
from numba import njit

STEPS = np.array([(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c])
ALONG, ACROSS = 0.5, 0.25  # chances that a step is held to the walk's column or row direction


def line_tracking(
    image: np.ndarray,
    mask: np.ndarray,
    walks: int = 3000,
    profile: int = 21,
    seed: int = 0,
    closing: int = 0,
    min_depth: float = 0,
) -> np.ndarray:
    """Veins, as a bool array shaped like `image` (Miura, Nagasaka and Miyatake, 2004).

    `profile` is the width in pixels of the cross-section that a valley is measured on. Veins are
    the pixels visited more often than the median visited pixel, after gaps are closed with a
    disc of radius `closing`. A walk ends when it is boxed in, or when no step leads to a valley
    deeper than `min_depth`. The result depends only on the arguments.
    """
    if np.ndim(image) != 2 or np.shape(image) != np.shape(mask):
        raise ValueError("image and mask must be 2-D and of one shape")
    mask = np.asarray(mask, bool)
    margin = profile // 2 + 1
    inside = np.zeros_like(mask)  # where a whole profile fits in the image
    inside[margin:-margin, margin:-margin] = mask[margin:-margin, margin:-margin]
    if not inside.any():
        return inside
    # The kernel works on flat indices: each step, and the reach of the profile at right angles to it.
    strides = np.array([mask.shape[1], 1])
    normals = STEPS[:, ::-1] * (1, -1) / np.hypot(*STEPS.T)[:, None]
    reaches = np.rint(profile // 2 * normals).astype(np.int64) @ strides
    rng = np.random.default_rng(seed)
    starts = rng.choice(np.flatnonzero(inside), walks)
    states = rng.integers(1, 2**63, walks, np.uint64)
    pixels = np.ascontiguousarray(image, np.float32).ravel()
    visits = _walk(pixels, inside.ravel(), starts, states, STEPS @ strides, reaches, float(min_depth))
    visits = visits.reshape(mask.shape)
    if closing:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * closing + 1,) * 2)
        visits = cv2.morphologyEx(visits, cv2.MORPH_CLOSE, disc)
    return mask & (visits > np.median(visits[visits > 0]) if visits.any() else False)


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
        here, state = starts[walk], states[walk]
        down, right = (1 if state & np.uint64(1) else -1), (1 if state & np.uint64(2) else -1)
        while here >= 0:
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's LCG
            chance = (state >> np.uint64(40)) / 2**24
            best, deepest = -1, min_depth
            for k in range(8):
                if chance < ALONG:
                    allowed = STEPS[k, 1] == right
                else:
                    allowed = STEPS[k, 0] == down or chance >= ALONG + ACROSS
                there = here + steps[k]
                if allowed and inside[there] and last_walk[there] != walk:
                    depth = pixels[there + reaches[k]] + pixels[there - reaches[k]] - 2 * pixels[there]
                    if depth > deepest:
                        best, deepest = there, depth
            if best >= 0:
                last_walk[here] = walk
                visits[here] += 1
            here = best
    return visits

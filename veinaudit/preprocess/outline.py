"""Finding the two edges of a horizontal finger, on any background."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

ROWS, COLUMNS = 128, 64  # the working size: edges run along the columns, so few of those are needed
SEEDS = 9
STRONG = 0.07  # the change in log brightness a row at which an edge has sharpness one half
BORDER = 0.12  # what the frame's border is worth as an edge
CROSSING = 0.7  # the penalty for passing an edge on the way out
SLOPE = 0.12  # the penalty for a step of one row
MAX_STEP = 3
SHADING = 0.7


@dataclass(frozen=True)
class Outline:
    edges: np.ndarray  # (2, COLUMNS): top and bottom, as fractions of the image's height
    sharpness: np.ndarray  # (2, COLUMNS): how clear each edge is there, from 0 to 1
    certainty: float  # from 0 to 1: clear edges, and none between them
    score: float  # certainty, weighted by width and tissue detail; compares outlines of one image


def trace_outline(image: np.ndarray) -> Outline:
    """Try bands around several rows, brighter and darker than their surroundings, and keep the best."""
    small = cv2.resize(image, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    bright = max(float(np.sort(small, axis=None)[-small.size // 10]), 1e-6)
    small = cv2.GaussianBlur(np.asarray(small / bright, np.float32), (3, 3), 0.6)
    detail = np.abs(small - cv2.blur(small, (9, 1)))  # along the axis, where a rig is uniform
    rise = cv2.Sobel(np.log(small + 0.1), -1, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE) / 2
    rise -= SHADING * cv2.GaussianBlur(rise, (1, 0), 0, sigmaY=3)  # an outline is abrupt, shading is not
    steepness = rise**2 / (rise**2 + STRONG**2)
    obstacles = rise**2 / (rise**2 + (2 * STRONG) ** 2)  # far steeper than any vein
    bands = []
    for polarity in (1, -1):
        # Both edges are traced upwards, the bottom one in the image turned over.
        upper, lower = (steepness * (polarity * rise > 0)), (steepness * (polarity * rise < 0))[::-1]
        sides = np.ascontiguousarray([upper.T, lower.T])
        middles = [np.full(COLUMNS, seed) for seed in np.linspace(0, ROWS, SEEDS + 2, dtype=int)[1:-1]]
        for _ in range(2):  # the second pass starts from the first one's midlines, which follow a tilt
            found = []
            for middle in {middle.tobytes(): middle for middle in middles}.values():
                top, top_sharpness = _trace_edge(sides[0], middle)
                bottom, bottom_sharpness = _trace_edge(sides[1], ROWS - 1 - middle)
                found.append(
                    (np.array([top, ROWS - 1 - bottom]), np.array([top_sharpness, bottom_sharpness]))
                )
            middles = [edges.sum(axis=0) // 2 for edges, _ in found]
        bands += [
            (*_judge(edges, sharp, obstacles, detail), edges, sharp, polarity) for edges, sharp in found
        ]
    score, certainty, edges, sharpness, polarity = max(bands, key=lambda band: band[0])
    slope = polarity * cv2.Sobel(small, -1, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE)
    return Outline(
        np.array([_refine(edges[0], slope), _refine(edges[1], -slope)]), sharpness, certainty, score
    )


@njit(cache=True, nogil=True)
def _trace_edge(sharpness: np.ndarray, middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best smooth path through (columns, rows) above `middle`, and the sharpness along it."""
    columns, rows = len(middle), middle.max() + 1
    total = np.full((columns + 1, rows + 2 * MAX_STEP), -1e6, np.float32)
    total[0, MAX_STEP:-MAX_STEP] = 0
    for c in range(columns):
        now = total[c + 1, MAX_STEP:]
        for step in range(-MAX_STEP, MAX_STEP + 1):
            before, cost = total[c, MAX_STEP + step :], np.float32(SLOPE * step * step)
            for r in range(rows):
                now[r] = max(now[r], before[r] - cost)
        crossed = np.float32(0)
        for r in range(rows - 1, -1, -1):
            if r + 3 <= middle[c]:  # lag, so that an edge is not charged for its own flank
                crossed = max(crossed, sharpness[c, r + 3])
            now[r] += max(sharpness[c, r], BORDER * (r == 0)) - CROSSING * crossed - 0.5 * (r > middle[c])
    path, along = np.empty(columns, np.int64), np.empty(columns, np.float32)
    r = int(np.argmax(total[-1])) - MAX_STEP
    for c in range(columns - 1, -1, -1):
        path[c], along[c], best = r, sharpness[c, r], -np.inf
        for step in range(-MAX_STEP, MAX_STEP + 1):
            value = total[c, path[c] + MAX_STEP + step] - SLOPE * step * step
            if value > best:
                best, r = value, path[c] + step
    return path, along


def _judge(
    edges: np.ndarray, sharpness: np.ndarray, obstacles: np.ndarray, detail: np.ndarray
) -> tuple[float, float]:
    """A finger is wide, has clear edges and none inside, and shows detail that a background lacks."""
    rows, width = np.arange(ROWS)[:, None], edges[1] - edges[0]
    depth = np.minimum(rows - edges[0], edges[1] - rows)
    clutter = (obstacles * (depth > 4)).max(axis=0).mean()
    certainty = float(np.prod(0.9 * sharpness.mean(axis=1) + 0.1) * (1 - 0.95 * clutter))
    core = detail[depth >= width / 4]
    return certainty * float(max(width.mean() - 8, 0) * np.sqrt(core.mean() if core.size else 0)), certainty


def _refine(edge: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Move a path to the centre of the brightness step, between rows, and smooth it."""
    rows = np.clip(edge + np.arange(-2, 3)[:, None], 0, ROWS - 1)
    weight = np.maximum(slope[rows, np.arange(COLUMNS)], 0) ** 2
    centre = ((rows * weight).sum(axis=0) + 1e-4 * edge) / (weight.sum(axis=0) + 1e-4)
    return cv2.GaussianBlur((centre[None] + 0.5) / ROWS, (0, 1), 1.5, borderType=cv2.BORDER_REPLICATE)[0]

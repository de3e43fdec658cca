"""Finding the two edges of a horizontal finger, on any background."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

ROWS, COLUMNS = 128, 64  # the working size: edges run along the columns, so few of those are needed

# Our own values, developed on real fingers moved onto new backgrounds (docs/benchmarks.md).
SEEDS = 9  # starting rows
STRONG = 0.07  # the change in log brightness a row at which an edge has sharpness one half
BORDER = 0.12  # what the frame's border is worth as an edge
CROSSING = 0.7  # the penalty for passing an edge on the way out
SLOPE = 0.12  # the penalty for a step of one row
MAX_STEP = 3
SHADING = 0.7  # the share of the broad slope that is discounted
HAZE = 0.5  # the share of the darkest level that is taken for stray light
DARK_FLOOR = 0.1  # added before the logarithm, which would magnify noise in the dark
NOISE_SIGMA = 0.6
SHADING_SIGMA = 3
EDGE_SIGMA = 1.5  # smooths the finished edge
DETAIL_LENGTH = 9  # columns
WRONG_SIDE = 0.5  # the penalty for an edge beyond the midline
FLANK = 3  # rows of an edge's own slope
INSET = 5  # rows between an edge and what counts as inside
VEIN_FLOOR = 0.005  # added to the steepest vein's rise

# A band's score is the product of its certainty, its width and its tissue detail, each weighted.
EDGE_WEIGHT, EDGE_FLOOR = 0.9, 0.1
CLUTTER_WEIGHT, CLUTTER_POWER = 0.95, 1.5
MIN_ROWS, WIDTH_POWER = 8, 0.5
TISSUE_POWER = 0.75


@dataclass(frozen=True)
class Outline:
    edges: np.ndarray  # (2, COLUMNS): top and bottom, as fractions of the image's height
    sharpness: np.ndarray  # (2, COLUMNS): how clear each edge is there, from 0 to 1
    certainty: float  # from 0 to 1: clear edges, and none between them
    prominence: float  # how many times steeper the clearer edge is than the steepest veins

    @property
    def width(self) -> float:
        return float(np.mean(self.edges[1] - self.edges[0]))


def trace_outline(image: np.ndarray) -> Outline:
    """Try bands around several rows, brighter and darker than their surroundings, and keep the best."""
    small = cv2.resize(image, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    dark, bright = np.sort(small, axis=None)[[small.size // 50, -small.size // 10]].tolist()
    small = np.maximum(small - HAZE * dark, 0) / max(bright - HAZE * dark, 1e-6)
    small = cv2.GaussianBlur(np.asarray(small, np.float32), (3, 3), NOISE_SIGMA)
    detail = np.abs(small - cv2.blur(small, (DETAIL_LENGTH, 1)))  # along the axis, where a rig is uniform
    rise = cv2.Sobel(np.log(small + DARK_FLOOR), -1, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE) / 2
    # An outline is abrupt, and shading is not.
    rise -= SHADING * cv2.GaussianBlur(rise, (1, 0), 0, sigmaY=SHADING_SIGMA)
    steep = np.abs(rise)

    best_score, best = -1.0, None
    for polarity in (1, -1):
        for edges, sharpness in _bands(polarity * rise):
            # A finger is wide, has clear edges and none inside, and shows detail that a background lacks.
            inner, tissue = _look_inside(edges, steep, detail)
            clutter = _saturate(inner / 2).mean()  # only what is far steeper than a vein counts
            clear = np.prod(EDGE_WEIGHT * sharpness.mean(axis=1) + EDGE_FLOOR)
            certainty = float(clear * (1 - CLUTTER_WEIGHT * clutter) ** CLUTTER_POWER)
            width = max(np.mean(edges[1] - edges[0]) - MIN_ROWS, 0)
            score = certainty * width**WIDTH_POWER * tissue**TISSUE_POWER
            if score > best_score:
                best_score, best = score, (polarity, edges, sharpness, certainty, inner)
    assert best is not None
    polarity, edges, sharpness, certainty, inner = best
    slope = polarity * cv2.Sobel(small, -1, 0, 1, ksize=1, borderType=cv2.BORDER_REPLICATE)
    # Two thirds up the ranking, since a finger may end well inside the frame.
    ratios = np.sort(steep[edges, np.arange(COLUMNS)] / (inner + VEIN_FLOOR), axis=1)[:, -COLUMNS // 3]
    refined = np.array([_refine(edges[0], slope), _refine(edges[1], -slope)])
    return Outline(refined, sharpness, certainty, float(ratios.max()))


def _saturate(rise: np.ndarray) -> np.ndarray:
    return rise**2 / (rise**2 + STRONG**2)


def _bands(rise: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and sharpness of the edges round each seed, for a band that is brighter inside."""
    # Both edges are traced upwards, the bottom one in the image turned over.
    upper, lower = (np.ascontiguousarray(_saturate(np.maximum(side, 0)).T) for side in (rise, -rise[::-1]))
    seen = set()
    for seed in np.linspace(0, ROWS, SEEDS + 2, dtype=int)[1:-1]:
        middle = np.full(COLUMNS, seed)
        for _ in range(2):  # the second pass starts from the first one's midline, which follows a tilt
            if middle.tobytes() in seen:
                break
            seen.add(middle.tobytes())
            top, top_sharpness = _trace_edge(upper, middle)
            bottom, bottom_sharpness = _trace_edge(lower, ROWS - 1 - middle)
            middle = (top + ROWS - 1 - bottom) // 2
        else:
            yield np.array([top, ROWS - 1 - bottom]), np.array([top_sharpness, bottom_sharpness])


@njit(cache=True, nogil=True)
def _trace_edge(sharpness: np.ndarray, middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best smooth path through (columns, rows) above `middle`, and the sharpness along it."""
    columns, rows = len(middle), middle.max() + 1
    total = np.full((columns + 1, rows + 2 * MAX_STEP), -1e6, np.float32)
    total[0, MAX_STEP:-MAX_STEP] = 0
    for c in range(columns):
        before, now, here, crossed = total[c], total[c + 1, MAX_STEP:], sharpness[c], np.float32(0)
        for r in range(rows):
            most = np.float32(-1e6)
            for k in range(2 * MAX_STEP + 1):
                most = max(most, before[r + k] - np.float32(SLOPE * (k - MAX_STEP) ** 2))
            now[r] = most + here[r]
        now[0] += max(np.float32(BORDER) - here[0], np.float32(0))
        for r in range(middle[c] + 1, rows):
            now[r] -= np.float32(WRONG_SIDE)
        for r in range(middle[c] - FLANK, -1, -1):  # a lag, so that an edge is not charged for its own flank
            crossed = max(crossed, here[np.uint64(r + FLANK)])
            now[np.uint64(r)] -= np.float32(CROSSING) * crossed
    path, along = np.empty(columns, np.int64), np.empty(columns, np.float32)
    r = int(np.argmax(total[-1])) - MAX_STEP
    for c in range(columns - 1, -1, -1):
        path[c], along[c], best = r, sharpness[c, r], -np.inf
        for step in range(-MAX_STEP, MAX_STEP + 1):
            value = total[c, path[c] + MAX_STEP + step] - SLOPE * step * step
            if value > best:
                best, r = value, path[c] + step
    return path, along


@njit(cache=True, nogil=True)
def _look_inside(edges: np.ndarray, steep: np.ndarray, detail: np.ndarray) -> tuple[np.ndarray, float]:
    """Each column's steepest rise between the edges, and the mean detail in the band's middle half."""
    inner, total, count = np.zeros(COLUMNS, np.float32), 0.0, 0
    for c in range(COLUMNS):
        top, bottom = edges[0, c], edges[1, c]
        for r in range(top + INSET, bottom - INSET + 1):
            inner[c] = max(inner[c], steep[r, c])
        for r in range(top + (bottom - top) // 4, bottom - (bottom - top) // 4):
            total, count = total + detail[r, c], count + 1
    return inner, total / max(count, 1)


def _refine(edge: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Move a path to the centre of the brightness step, between rows, and smooth it."""
    rows = np.clip(edge + np.arange(-2, 3)[:, None], 0, ROWS - 1)
    weight = np.maximum(slope[rows, np.arange(COLUMNS)], 0) ** 2
    centre = ((rows * weight).sum(axis=0) + 1e-4 * edge) / (weight.sum(axis=0) + 1e-4)
    fraction = (centre[None] + 0.5) / ROWS
    return cv2.GaussianBlur(fraction, (0, 1), EDGE_SIGMA, borderType=cv2.BORDER_REPLICATE)[0]

"""Put a finger on scanners that it never met, to test the outline and the matchers."""

import cv2
import numpy as np

BACKGROUNDS = ("dark", "grey", "inverted", "white")


def restage(
    image: np.ndarray, edges: np.ndarray, rng: np.random.Generator, background: str, size: float, rig: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Move, tilt and rescale a finger with known `edges` on a new background; return it and its mask.

    `size` is the share of the new frame's height that the old frame fills.
    """
    rows, columns = image.shape
    inside = band(edges, image.shape).astype(np.float32)
    inside[[0, -1]] = 0  # or a finger that touches the frame would be smeared beyond it
    if background == "inverted":
        scene = 1 - image
        scene[[0, -1]] = np.median(scene[inside == 0])
    else:
        level = {"dark": 0.03, "grey": 0.3 * np.median(image[inside > 0]), "white": 1.1}[background]
        scene = level * cv2.resize(rng.uniform(0.85, 1.15, (3, 4)).astype(np.float32), (columns, rows))
    height = round(rows / size)
    move = cv2.getRotationMatrix2D((columns / 2, rows / 2), rng.uniform(-7, 7), rng.uniform(0.97, 1.05))
    move[:, 2] += rng.uniform(-0.03, 0.03) * columns, (height - rows) * rng.uniform(0.1, 0.9)

    def moved(layer: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(layer, move, (columns, height), borderMode=cv2.BORDER_REPLICATE)

    scene, cover = moved(scene), moved(inside)
    if rig:
        covered = np.flatnonzero(cover.mean(axis=1) > 0.2)
        gaps, widths = (rng.uniform(0.01, 0.07, (2, 2)) * height).astype(int)
        scene[max(0, covered[0] - gaps[0] - widths[0]) : max(0, covered[0] - gaps[0])] = rng.uniform(0.6, 1)
        scene[covered[-1] + gaps[1] : covered[-1] + gaps[1] + widths[1]] = rng.uniform(0.6, 1)
    cover = cv2.GaussianBlur(cover, (0, 0), rows / 300)
    picture = cover * moved(image) + (1 - cover) * scene + rng.normal(0, 0.006, cover.shape)
    return np.clip(picture, 0, 1).astype(np.float32), cover > 0.5


def band(edges: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The mask between two edges that are given as fractions of the height."""
    top, bottom = (cv2.resize(edge[None], (shape[1], 1))[0] * shape[0] for edge in edges)
    return (np.arange(shape[0])[:, None] >= top) & (np.arange(shape[0])[:, None] <= bottom)


def repose(crop: np.ndarray, rng: np.random.Generator, shape: tuple[int, int] = (160, 288)) -> np.ndarray:
    """Wrap a cropped, horizontal finger round a cylinder; roll, tilt and bend it; change the scanner."""
    slide, lift, tilt, roll, twist, bend, zoom, pitch = rng.normal(
        0, (0.1, 0.03, 0.04, 0.17, 0.07, 0.03, 0.03, 0.03)
    )
    rows, columns = np.mgrid[: shape[0], : shape[1]]
    rows, columns = (rows - shape[0] / 2) * 2 / shape[1] - lift, columns * 2 / shape[1] - 1
    along = (columns + tilt * rows) * (1 + zoom + pitch * columns) + slide
    offset = (rows - tilt * columns + bend * columns**2) * (1 + zoom + 2 * pitch * columns) / 0.36
    angle = np.arcsin(np.clip(offset, -1, 1)) + roll + twist * along
    seen = [(0.85 * along + 1) / 2 * crop.shape[1], (np.sin(angle.clip(-1.57, 1.57)) + 1) / 2 * crop.shape[0]]
    finger = cv2.remap(crop, *np.float32(seen), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light = cv2.resize(rng.uniform(0.55, 0.9, (2, 3)), shape[::-1], interpolation=cv2.INTER_CUBIC)
    cover = np.clip((1 - np.abs(offset)) * 30 + 0.5, 0, 1)
    picture = cover * light * finger ** rng.uniform(0.7, 1.3) + (1 - cover) * rng.uniform(0.02, 0.1)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.5))
    return np.clip(picture + rng.normal(0, rng.uniform(0.004, 0.016), shape), 0, 1).astype(np.float32)

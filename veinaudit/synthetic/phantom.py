"""A synthetic finger, and near-infrared pictures of it.

The finger is a tapered cylinder with veins on shells at three depths, so a roll moves shallow veins
further than deep ones. Lengths are in finger widths and angles in radians.
"""

from dataclasses import dataclass

import cv2
import numpy as np

LENGTH, ARC = 4.0, 4.0  # the stretch of finger that has veins, along and around its axis
TEXTURE = (160, 400)  # pixels around and along
FRAME = 2.8  # the length that a picture shows
SHELLS = ((0.97, 1.1, 0.10), (0.86, 2.0, 0.17), (0.7, 3.6, 0.20))  # radius, blur in pixels, absorption


@dataclass(frozen=True)
class Finger:
    shells: list[np.ndarray]  # absorption, (around, along), for each of SHELLS
    joints: np.ndarray  # their places along the axis
    width: float
    taper: float
    contrast: float


def grow_finger(rng: np.random.Generator, contrast: float = 1.0) -> Finger:
    shells = []
    for _, blur, absorption in SHELLS:
        canvas = np.zeros(TEXTURE, np.uint8)
        for _ in range(rng.integers(3, 6)):
            start = np.array([rng.uniform(-40, 120), rng.uniform(0, TEXTURE[0])])
            _draw_vein(canvas, rng, start, rng.normal(0, 0.2), steps=50, calibre=rng.uniform(1.5, 2.5) + blur)
        shells.append(cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), blur) * (absorption / 255))
    joints = rng.normal([-0.6, 0.65], 0.08)
    return Finger(shells, joints, rng.normal(1, 0.05), rng.normal(0.05, 0.015), contrast)


def _draw_vein(
    canvas: np.ndarray,
    rng: np.random.Generator,
    start: np.ndarray,
    heading: float,
    steps: int,
    calibre: float,
) -> None:
    turns = np.convolve(rng.normal(0, 0.17, steps + 5), np.ones(6), "valid")
    headings = heading * 0.93 ** np.arange(steps) + turns  # a branch drifts back towards the axis
    points = start + 8 * np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    shade = int(rng.uniform(150, 255))
    cv2.polylines(
        canvas, [(points * 16).astype(np.int32)], False, shade, round(calibre), cv2.LINE_AA, shift=4
    )
    if steps > 10:
        for fork in rng.integers(0, steps, rng.integers(1, 3)):
            away = rng.choice([-1, 1]) * rng.uniform(0.5, 1.3)
            _draw_vein(canvas, rng, points[fork], away, steps // 3, max(1.0, calibre * 0.75))


def photograph(
    finger: Finger, rng: np.random.Generator, shape: tuple[int, int] = (160, 288), unrest: float = 1.0
) -> np.ndarray:
    """One raw uint8 picture. `unrest` scales how much the pose varies between pictures."""
    # Heavy tails: most people place a finger well, and now and then badly.
    spread = np.array([0.09, 0.05, 0.035, 0.13, 0.04, 0.012, 0.02, 0.015]) * unrest
    slide, lift, tilt, roll, twist, bend, zoom, pitch = (
        spread * np.clip(rng.standard_t(5, 8), -3, 3)
    ).tolist()
    rows, columns = (((np.arange(n) - n / 2) * FRAME / shape[1]).astype(np.float32) for n in shape)
    rows = rows[:, None] - lift
    along = (columns + tilt * rows) * (1 + zoom + pitch * columns) + slide
    across = (rows - tilt * columns + bend * columns**2) * (1 + zoom + 2 * pitch * columns)
    joints = sum(np.exp(-(((along - float(joint)) / 0.24) ** 2)) for joint in finger.joints)
    offset = across / (finger.width / 2 * (1 - finger.taper * along + 0.05 * joints))  # ±1 at the outline

    absorbed = np.zeros(shape, np.float32)
    for (radius, _, _), shell in zip(SHELLS, finger.shells, strict=True):
        sine = np.clip(offset / radius, -1, 1)
        angle = np.arcsin(sine) + roll + twist * along
        place = (along / LENGTH + 0.5) * TEXTURE[1], (angle / ARC + 0.5) * TEXTURE[0]
        filling = _drift(rng, shape, 0.3)  # veins fill and empty between pictures
        # A shell fades where it is seen edge on.
        absorbed += cv2.remap(shell, *place, cv2.INTER_LINEAR) * (1 - ((sine**2) ** 2) ** 2) * filling

    tissue = _drift(rng, shape, 0.012, (14, 24)) * (
        0.36 + 0.16 * joints + 0.14 * np.clip(offset**2, 0, 1) ** 2
    )
    lit = tissue * np.exp(-finger.contrast * absorbed) * _drift(rng, shape, 0.12) * rng.uniform(0.8, 1.25)
    rig = 0.05 + 0.45 * np.exp(-(((np.abs(rows + lift) + rows[0, 0] + lift + 0.04) / 0.015) ** 2))
    cover = np.clip((1 - np.abs(offset)) * 25 + 0.5, 0, 1)
    picture = cover * lit + (1 - cover) * rig * _drift(rng, shape, 0.25)
    picture += 0.012 * rng.standard_normal(shape, np.float32)
    return np.clip(picture * 255, 0, 255).astype(np.uint8)


def _drift(
    rng: np.random.Generator, shape: tuple[int, int], size: float, knots: tuple[int, int] = (3, 5)
) -> np.ndarray:
    """A smooth random factor near 1."""
    coarse = np.exp(size * rng.standard_normal(knots, np.float32))
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)

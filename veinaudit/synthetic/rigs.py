"""All that a scanner adds to a finger: its background, its window and its camera.

Brightness is in units of a finger's. The ranges were chosen by eye, to be wider than any real scanner's.
"""

import cv2
import numpy as np

from veinaudit.synthetic.sketching import (
    SIDE,
    Rng,
    X,
    Y,
    blotches,
    blur,
    box,
    bump,
    chance,
    leaves,
    meander,
    ramp,
    scale,
    sign,
    stripes,
    texture,
    writing,
)


def _shade(rng: Rng) -> float:
    """Black, grey, or brighter than a finger."""
    kind = rng.random()
    if kind < 0.5:
        return scale(rng, 0.005, 0.2)
    if kind < 0.75:
        return scale(rng, 0.15, 0.9)
    return scale(rng, 1.1, 6)


def background(rng: Rng, midline: np.ndarray) -> np.ndarray:
    """A rig behind a finger whose axis runs along `midline`."""
    rig = _shade(rng) * texture(rng)
    if chance(rng, 0.25):  # stray light falls on one side of the finger
        other_side = ramp(sign(rng) * (Y - midline), 0.1)
        rig += other_side * (_shade(rng) * texture(rng) - rig)
    if chance(rng, 0.35):  # a plate or a diffuser, which can look more like a finger than the finger does
        rig += _plate(rng, midline) * (_glow(rng, midline) - rig)
    parts = rng.integers(1, 10) if chance(rng, 0.75) else 0
    for _ in range(parts):
        cover = _part(rng)
        surface = scale(rng, 0.03, 5) * (texture(rng) if chance(rng, 0.5) else 1)
        rig += cover * (surface - rig)
    return rig


def _plate(rng: Rng, midline: np.ndarray) -> np.ndarray:
    softness = scale(rng, 0.006, 0.15)
    middle = float(midline.mean()) * rng.uniform(0, 1) + rng.normal(0, 0.03) * X
    across = ramp(rng.uniform(0.28, 0.6) - np.abs(Y - middle), softness)
    return across * ramp(rng.uniform(0.35, 0.8) - np.abs(X - rng.uniform(-0.2, 0.2)), softness)


def _glow(rng: Rng, midline: np.ndarray) -> np.ndarray:
    """A smooth surface, brightest somewhere behind the finger."""
    level = scale(rng, 1.5, 8) if chance(rng, 0.6) else scale(rng, 0.15, 0.8)
    across = bump(Y - float(midline.mean()) + rng.normal(0, 0.08), scale(rng, 0.25, 1.5))
    along = bump(X - rng.normal(0, 0.2), scale(rng, 0.4, 3))
    return level * across * along * np.exp(scale(rng, 0.02, 0.2) * blotches(rng, *rng.integers(3, 25, 2)))


def _part(rng: Rng) -> np.ndarray:
    kind = rng.random()
    if kind < 0.35:  # a rail
        return box(rng, scale(rng, 0.008, 0.2), rng.uniform(0.6, 4))
    if kind < 0.45:  # a post
        return box(rng, rng.uniform(0.4, 4), scale(rng, 0.008, 0.2))
    if kind < 0.7:
        return box(rng, scale(rng, 0.05, 0.6), scale(rng, 0.05, 1))
    if kind < 0.85:  # a row of lamps
        size = scale(rng, 0.01, 0.06)
        pitch = size * rng.uniform(2.5, 7)
        row = bump(Y - rng.uniform(-0.5, 0.5), size) * (
            np.abs(X - rng.uniform(-0.3, 0.3)) < rng.uniform(0.1, 0.6)
        )
        return np.minimum(2 * row * bump(X % pitch - pitch / 2, size), 1)
    if kind < 0.97:  # a reflection
        across = bump(Y - rng.uniform(-0.55, 0.55), scale(rng, 0.02, 0.2))
        return np.minimum(2 * across * bump(X - rng.uniform(-0.5, 0.5), scale(rng, 0.03, 0.4)), 1)
    return writing(rng)


def window(rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The cover of a frame between the camera and the finger, and its brightness."""
    softness = scale(rng, 0.006, 0.05)
    opening = np.ones((SIDE, SIDE), np.float32)
    bow = rng.normal(0.2, 0.4) if chance(rng, 0.35) else 0.0
    for side in (-1, 1):
        if chance(rng, 0.7):
            end = 0.5 - scale(rng, 0.015, 0.22) + rng.normal(0, 0.02) * Y - bow * Y**2
            opening *= ramp(end - side * X, softness)
        if chance(rng, 0.3):
            opening *= ramp(0.5 - scale(rng, 0.015, 0.15) - side * Y, softness)
    if chance(rng, 0.12):  # a round lens
        opening *= ramp(rng.uniform(0.45, 0.62) - np.hypot(X, Y * rng.uniform(0.6, 1.1)), softness)
    shade = (scale(rng, 0.005, 0.3) if chance(rng, 0.5) else _shade(rng)) * texture(rng)
    if chance(rng, 0.35):  # its lip catches the light
        lip = bump(blur(opening, scale(rng, 1.5, 6)) - rng.uniform(0.1, 0.35), 0.12)
        shade = shade + scale(rng, 0.15, 2) * lip
    return 1 - opening, shade


def clamp(rng: Rng) -> np.ndarray:
    """The cover of a small part that may hide some of the finger, whose outline goes on behind it."""
    return box(rng, scale(rng, 0.05, 0.5), scale(rng, 0.015, 0.12))


def anything_else(rng: Rng) -> np.ndarray:
    """A picture with no finger in it."""
    kind = rng.random()
    if kind < 0.3:
        return background(rng, 0 * X)
    if kind < 0.45:
        return (0.05 + leaves(rng)) * texture(rng)
    if kind < 0.7:  # shaded objects, some of them out of focus
        near, far = leaves(rng), blur(leaves(rng), scale(rng, 0.5, 8))
        shown = ramp(blotches(rng, 4, 4), scale(rng, 0.1, 2))
        return (0.1 + far + shown * (near - far)) * np.exp(0.3 * blotches(rng, *rng.integers(3, 12, 2)))
    if kind < 0.77:
        return (1 - rng.uniform(0.5, 1) * writing(rng)) * texture(rng)
    if kind < 0.84:
        return rng.uniform(0.05, 1) + stripes(rng)
    if kind < 0.93:  # noise, perhaps on a slope of light
        slope = np.exp(rng.normal(0, 0.7) * X + rng.normal(0, 0.7) * Y)
        return slope * np.exp(scale(rng, 0.005, 0.6) * blotches(rng, SIDE, SIDE))
    return np.exp(scale(rng, 0.15, 0.8) * blotches(rng, *rng.integers(14, 60, 2)))


def expose(rng: Rng, light: np.ndarray, usual: float) -> np.ndarray:
    """A camera's picture in [0, 1], exposed for the brightness `usual`."""
    if chance(rng, 0.4):  # bloom
        glow = cv2.resize(np.minimum(light, 8), (SIDE // 4, SIDE // 4), interpolation=cv2.INTER_AREA)
        light = light + rng.uniform(0, 0.3) * cv2.resize(blur(glow, scale(rng, 0.5, 4)), (SIDE, SIDE))
    if chance(rng, 0.3):  # vignetting
        light = light * np.exp(-rng.uniform(0, 5) * (X**2 + Y**2))
    light = blur(light, scale(rng, 0.3, 1.2) if chance(rng, 0.88) else rng.uniform(1.2, 3.5))
    level = rng.uniform(0.25, 0.75) if chance(rng, 0.7) else scale(rng, 0.06, 1.25)
    image = np.clip(light * (level / usual), 0, 1) ** scale(rng, 0.55, 1.5)
    if chance(rng, 0.25):  # clipped blacks, or a haze
        black = rng.uniform(-0.5, 0.35) * min(level, 1)
        image = (image - black) / (1 - black)
    if chance(rng, 0.08):  # bands from the sensor or from flickering lamps
        bands = meander(rng, int(rng.integers(10, SIDE)))
        image = image * (1 + scale(rng, 0.005, 0.06) * (bands if chance(rng, 0.5) else bands.T))
    image = image + scale(rng, 0.001, 0.03) * level * rng.standard_normal(image.shape, np.float32)
    return np.clip(image, 0, 1)


def enhance(rng: Rng, image: np.ndarray, finger: np.ndarray) -> np.ndarray:
    """What some publishers do to their images. `finger` marks the pixels that a stretch is fitted to."""
    kind = rng.random()
    levels = np.rint(255 * image).astype(np.uint8)
    if kind < 0.55:  # a stretch, which can leave one end of the finger black
        low, high = np.quantile(image[finger], [rng.uniform(0, 0.25), rng.uniform(0.85, 1)]).tolist()
        return np.clip((image - low) / max(high - low, 0.03), 0, 1)
    if kind < 0.82:
        tiles = rng.integers(2, 9, 2).tolist()
        return cv2.createCLAHE(scale(rng, 1, 12), tiles).apply(levels) / np.float32(255)
    if kind < 0.93:
        return cv2.equalizeHist(levels) / np.float32(255)
    return np.clip(0.5 + scale(rng, 2, 8) * (image - blur(image, rng.uniform(5, 12))), 0, 1)

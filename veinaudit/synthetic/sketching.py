"""The canvas of a scene, and the random shapes and textures that are drawn on it."""

import cv2
import numpy as np

Rng = np.random.Generator

SIDE = 160  # pixels each way, whatever the frame's shape
# Each pixel's place, from -0.5 to 0.5.
Y = ((np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE - 0.5)[:, None]
X = Y.T


def chance(rng: Rng, probability: float) -> bool:
    return rng.random() < probability


def scale(rng: Rng, low: float, high: float) -> float:
    """A size whose logarithm is uniform, so that small and large ones are equally common."""
    return float(low * (high / low) ** rng.random())


def sign(rng: Rng) -> int:
    return 1 if chance(rng, 0.5) else -1


def bump(distance: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-np.minimum((distance / width) ** 2, 30))


def ramp(distance: np.ndarray, width: float) -> np.ndarray:
    """A soft step: 0 where `distance` is well below zero, and 1 where it is well above."""
    return np.clip(distance / width + 0.5, 0, 1)


def blotches(rng: Rng, rows: int, columns: int) -> np.ndarray:
    """Smooth noise of about unit deviation, with so many knots each way."""
    knots = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(knots, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def meander(rng: Rng, knots: int) -> np.ndarray:
    """The same, as one row."""
    return cv2.resize(rng.standard_normal((1, knots), np.float32), (SIDE, 1), interpolation=cv2.INTER_CUBIC)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), sigma)


def box(rng: Rng, height: float, length: float) -> np.ndarray:
    """The cover of a rectangle anywhere in the frame, perhaps a little askew."""
    skew = rng.normal(0, 0.05) if chance(rng, 0.3) else 0.0
    softness = scale(rng, 0.006, 0.05)
    down = np.abs(Y - rng.uniform(-0.52, 0.52) - skew * X)
    along = np.abs(X - rng.uniform(-0.52, 0.52))
    return ramp(height / 2 - down, softness) * ramp(length / 2 - along, softness)


def leaves(rng: Rng) -> np.ndarray:
    """Opaque shapes of every size on top of each other, which has the statistics of a photograph."""
    canvas = np.full((SIDE, SIDE), rng.random(), np.float32)
    largest = scale(rng, 15, 70)
    for _ in range(round(scale(rng, 2, 80))):
        x, y = rng.integers(0, SIDE, 2).tolist()
        size = scale(rng, largest / 10, largest)
        a, b = round(size), round(size * scale(rng, 0.5, 2))
        if chance(rng, 0.5):
            cv2.ellipse(canvas, (x, y), (a, b), rng.uniform(0, 180), 0, 360, rng.random(), cv2.FILLED)
        elif chance(rng, 0.7):
            cv2.rectangle(canvas, (x - a, y - b), (x + a, y + b), rng.random(), cv2.FILLED)
        else:
            cv2.line(canvas, (x, y), rng.integers(0, SIDE, 2).tolist(), rng.random(), int(rng.integers(1, 5)))
    return blur(canvas, scale(rng, 0.4, 2))


def writing(rng: Rng) -> np.ndarray:
    """The cover of a few lines of letters."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    size = scale(rng, 0.25, 1)
    left, top = rng.integers(0, SIDE // 2, 2).tolist()
    for line in range(rng.integers(1, 9)):
        text = bytes(rng.integers(48, 91, rng.integers(4, 20)).tolist()).decode()
        place = (left, top + round(line * 32 * size))
        cv2.putText(canvas, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, 255, 1, cv2.LINE_AA)
    return canvas / np.float32(255)


def stripes(rng: Rng) -> np.ndarray:
    """Stripes or checks in any direction, from 0 to 1."""
    frequency = 2 * np.pi * scale(rng, 4, 30)
    angle = float(rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]))
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    wave = np.sin(frequency * (cos * X + sin * Y))
    if chance(rng, 0.5):
        wave = wave * np.sin(frequency * (cos * Y - sin * X))
    return ramp(wave, scale(rng, 0.3, 2))


def texture(rng: Rng) -> np.ndarray:
    """Any surface, as a factor on its brightness."""
    kind = rng.random()
    if kind < 0.5:
        pattern = blotches(rng, *rng.integers(2, 6, 2))
    elif kind < 0.8:
        pattern = blotches(rng, *rng.integers(5, 70, 2))
    elif kind < 0.9:
        pattern = 3 * stripes(rng) - 1.5
    else:
        pattern = 4 * leaves(rng) - 2
    return np.exp(scale(rng, 0.03, 0.7) * pattern)

"""Five simulated near-infrared scanners, as an independent test set for finding a finger's outline.

Each of `SCANNERS` is `draw(crop, rng) -> (image, truth)`. `crop` is a float32 picture in [0, 1] from inside
a horizontal finger, `image` is uint8 grey, and `truth` is true where the main finger is visible.
Scenes are drawn in linear light, where 1 saturates the sensor.
"""

from types import SimpleNamespace

import cv2
import numpy as np


def _grid(height, width):
    return np.arange(width, dtype=np.float32)[None], np.arange(height, dtype=np.float32)[:, None]


def _blur(image, sigma):
    if sigma < 4:
        return cv2.GaussianBlur(image, None, sigma)
    # A wide blur looks the same at a quarter of the size, and costs far less.
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, None, sigma / 4), image.shape[::-1])


def _clouds(rng, shape, across, down):
    coarse = rng.standard_normal((shape[0] // down + 2, shape[1] // across + 2), dtype=np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _bump(x, centre, width):
    return np.exp(-np.minimum(((x - centre) / width) ** 2, 30))


def _box(x, y, left, top, right, bottom, soft=1.5):
    columns = np.clip(np.minimum(x - left, right - x) / soft + 0.5, 0, 1)
    return columns * np.clip(np.minimum(y - top, bottom - y) / soft + 0.5, 0, 1)


def _over(scene, front, cover):
    return scene + (front - scene) * cover


def _finger(crop, rng, x, y, tip, width, degrees):
    """A finger pointing right: `along` is 0 at the tip and 1 at the palm, `across` is -1 to 1."""
    u = rng.uniform
    turn, length = float(np.radians(degrees)), width * u(3.9, 4.6)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    back = (tip[0] - x) * cos + (tip[1] - y) * sin
    along = back / length
    side = (y - tip[1]) * cos - (x - tip[0]) * sin - u(-0.5, 0.5) * width * along * (along - 0.9)
    far, near = u(0.27, 0.33), u(0.59, 0.66)
    joints = u(0.5, 1) * _bump(along, far, 0.07) + _bump(along, near, 0.09)
    radius = width / 2 * (0.96 + u(0.15, 0.35) * (np.minimum(along, 1) - 0.5) + u(0.03, 0.09) * joints)
    # Soft tissue makes the two sides differ.
    side += 0.012 * width * np.sin(along * u(9, 18) + u(0, 6))
    cap = np.maximum(1 - back / (width * u(0.45, 0.65)), 0)
    across = side / radius
    rim = np.sqrt(across**2 + cap**2)
    cover = np.clip((1 - rim) * radius + 0.5, 0, 1)
    # The crop carries its own scanner's lighting; keep the veins and only a little of that.
    crop = crop[4:-4] + 0.05
    veins = np.clip(crop / _blur(crop, 9), 0.7, 1.08) ** 2.6 * (crop / crop.mean()) ** 0.2
    rows = (np.arcsin(np.clip(across, -1, 1)) / np.pi + 0.5) * (crop.shape[0] - 1)
    columns = (0.9 - along) / 0.8 * crop.shape[1]
    skin = cv2.remap(veins, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    depth = np.sqrt(np.maximum(1 - rim**2, 0))
    bowed = along + 0.012 * across**2 + 0.003 * np.sin(u(3, 7) * across + 40 * along)
    creases = _bump(bowed, far, 0.005) + _bump(bowed, near, 0.005) + _bump(bowed, near + 0.025, 0.004)
    return SimpleNamespace(
        cover=cover, skin=skin, along=along, across=across, depth=depth, joints=joints, creases=creases
    )


def _camera(scene, rng, focus, glare, vignette, noise, gamma):
    x, y = _grid(*scene.shape)
    light = _blur(scene, focus) + glare * _blur(scene, 14)
    light *= 1 - 2 * vignette * ((x / x.max() - 0.5) ** 2 + (y / y.max() - 0.5) ** 2)
    signal = np.clip(light, 1e-4, 1.3) ** gamma
    return 255 * signal + noise * (0.5 + signal) * rng.standard_normal(scene.shape, dtype=np.float32)


def _bytes(image):
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)


def contactless(crop, rng):
    """Open rig, 480 x 300: a free hand under a row of lasers, with dim neighbours and the room behind."""
    u, shape = rng.uniform, (300, 480)
    x, y = _grid(*shape)
    scene = u(0.015, 0.05) * np.exp(0.4 * _clouds(rng, shape, 110, 90))
    beam = u(60, 400)
    scene += u(0.02, 0.08) * _box(x, y, beam, -9, beam + u(25, 70), 310, soft=12)
    scene += 0.05 * _box(x, y, -9, 128, 490, 172, soft=6)
    tip, width, degrees = (u(370, 465), u(120, 180)), u(72, 100), u(-11, 11)
    lasers = sum(u(0.6, 1.2) * _bump(x, at, 42) for at in (45, 120, 195, 270, 345))
    # A laser that the finger does not cover shines into the lens.
    scene += u(0, 2) * _bump(x, 440, 7) * _bump(y, 150, 7)
    for sign in (-1, 1):
        if rng.random() < 0.7:
            at = (tip[0] - u(20, 90), tip[1] + sign * width * u(1.5, 1.9))
            other = _finger(crop[::-1], rng, x, y, at, 0.93 * width, degrees + sign * u(3, 7))
            lit = u(0.05, 0.13) * other.skin * (1 - 0.5 * sign * np.clip(other.across, -1, 1))
            scene = _over(scene, lit, other.cover)
    f = _finger(crop, rng, x, y, tip, width, degrees)
    lit = (0.4 + 0.6 * lasers * _bump(y, 150, 80)) * (0.55 + 0.45 * f.depth) * (1 + 0.6 * f.joints)
    speckle = 1 + 0.04 * _clouds(rng, shape, 2, 2)
    scene = _over(scene, u(0.35, 0.75) * lit * f.skin * speckle, f.cover)
    return _bytes(_camera(scene, rng, u(0.8, 2), 0.12, 0.4, u(2, 4), 0.75)), f.cover > 0.5


def reflected(crop, rng):
    """Reflected light, 400 x 300: a small, creased, shiny finger and its shadow on a scuffed grey plate."""
    u, shape = rng.uniform, (300, 400)
    x, y = _grid(*shape)
    scene = u(0.16, 0.3) * (1 + 0.05 * _clouds(rng, shape, 70, 2) + 0.08 * _clouds(rng, shape, 50, 50))
    for column in (45, 360):
        for row in (38, 262):
            cv2.circle(scene, (column, row), 9, 0.05, -1)
            cv2.circle(scene, (column - 1, row - 1), 5, 0.55, -1)
    label = _box(x, y, 130, 255, 250, 285)
    scene = _over(scene, 0.6 - 0.45 * (_clouds(rng, shape, 2, 300) > 0.3) * (abs(y - 270) < 9), label)
    f = _finger(crop, rng, x, y, (u(270, 345), u(120, 175)), u(64, 84), u(-13, 13))
    shadow = _blur(np.roll(f.cover, rng.integers(6, 18), axis=0), u(4, 8))
    scene = scene.astype(np.float32) * (1 - u(0.45, 0.7) * shadow)
    lit = 0.5 + 0.5 * f.depth - 0.14 * np.clip(f.across, -1, 1)
    pores = _clouds(rng, shape, 2, 4)
    # Reflected light barely enters the finger, so veins are faint and the surface is sharp.
    skin = f.skin**0.6 * (1 - u(0.1, 0.25) * f.creases) * (1 + 0.025 * pores)
    shine = u(0.05, 0.25) * _bump(f.across, -0.25, 0.18) * f.depth * (1 + 0.4 * pores)
    scene = _over(scene, u(0.62, 0.8) * lit * skin + shine, f.cover)
    scene *= u(0.65, 1.15) * (0.55 + 0.45 * _bump(x, u(140, 240), 190))
    return _bytes(_camera(scene, rng, u(0.6, 1), 0.03, 0.55, u(1.5, 3), 0.8)), f.cover > 0.5


def enclosed(crop, rng):
    """Closed box, 320 x 240: a wide finger seen through a dusty window, between two rests and lit walls."""
    u, shape = rng.uniform, (240, 320)
    x, y = _grid(*shape)
    top, bottom, left, right = 36 + u(-3, 3), 204 + u(-3, 3), 30 + u(-3, 3), 292 + u(-3, 3)
    walls = _bump(y, top + 8, 6) + u(0.4, 1) * _bump(y, bottom - 10, 8)
    scene = u(0.04, 0.1) + u(0.15, 0.5) * walls * _bump(x, u(130, 200), 120)
    scene *= 1 + 0.12 * _clouds(rng, shape, 40, 12)
    f = _finger(crop, rng, x, y, (u(300, 365), u(108, 132)), u(88, 116), u(-5, 5))
    lit = (0.4 + 0.6 * _bump(x, u(140, 200), 115)) * (1 + u(0.4, 1) * f.joints) * (0.65 + 0.35 * f.depth)
    scene = _over(scene, u(0.35, 0.8) * lit * f.skin, f.cover)
    # The rests are curved cradles between the finger and the camera, so they hide both its ends.
    window = _box(x, y, -9, top, 330, bottom)
    curve = 16 * ((y - 120) / 84) ** 2
    opening = window * _box(x, y, left + curve, -9, right - curve, 250)
    lip = u(0.1, 0.35) * (_bump(x, left + curve - 5, 3) + _bump(x, right - curve + 5, 3))
    housing = 0.025 + window * (0.07 + lip) + 0.12 * (_bump(y, top - 14, 2) + _bump(y, bottom + 16, 2))
    scene = _over(housing, scene, opening)
    dust = _blur((rng.random(shape) < 0.0002).astype(np.float32), 2)
    scene *= np.exp(-7 * dust)
    image = _camera(scene, rng, u(0.8, 1.4), 0.15, 0.3, u(1.5, 3), 0.8) + u(4, 14)
    return _bytes(image), f.cover * opening > 0.5


def webcam(crop, rng):
    """Home-made webcam, 352 x 288: a dark finger against leaking LEDs, with interlacing, bands and JPEG."""
    u, shape = rng.uniform, (288, 352)
    x, y = _grid(*shape)
    leds = sum(u(0.5, 1.3) * _bump(x, at, 42) for at in (50, 115, 180, 245))
    scene = 0.3 + u(0.7, 1.6) * (0.3 + leds) * _bump(y, 144 + u(-15, 15), u(70, 95))
    scene *= 1 + 0.07 * _clouds(rng, shape, 25, 25)
    # Black tape holds the diffuser, never quite straight.
    scene *= 0.12 + 0.88 * _box(x, y + u(-0.05, 0.05) * x, -9, u(15, 35), u(325, 360), u(255, 275), soft=5)
    f = _finger(crop, rng, x, y, (u(280, 345), u(122, 166)), u(82, 112), u(-9, 9))
    # Light passes the thin rim more easily than the middle.
    lit = (0.6 + 0.35 * leds) * (1 + 0.6 * f.joints) * (1.5 - 0.6 * f.depth)
    scene = _over(scene, u(0.16, 0.3) * lit * f.skin, f.cover)
    image = _camera(scene, rng, u(1, 2), 0.13, 0.7, u(3, 7), 0.8)
    image *= 1 + u(0.01, 0.05) * np.sin(y / u(5, 12) + u(0, 6))
    late = np.clip(np.arange(352) + rng.integers(-3, 4), 0, 351)
    image[1::2] = image[1::2, late] * u(0.93, 1)
    image += 0.7 * (image - _blur(image, 2))
    stored = cv2.imencode(".jpg", _bytes(image), [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 60))])[1]
    return cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE), f.cover > 0.5


def side_lit(crop, rng):
    """Compact reader, 120 x 260, stored upright: side lamps burn the edges of a frame-filling finger."""
    u, shape = rng.uniform, (120, 260)
    x, y = _grid(*shape)
    lamps = 0.75 + 0.25 * np.cos((x - 20) / 9)
    scene = u(0.05, 0.14) + u(0.15, 0.5) * lamps * (_bump(y, 0, 6) + _bump(y, 119, 6))
    scene *= 1 + 0.1 * _clouds(rng, shape, 30, 15)
    f = _finger(crop, rng, x, y, (u(255, 315), u(54, 66)), u(72, 92), u(-3.5, 3.5))
    # The two lamps are driven separately and seldom balance.
    edges = u(0.25, 1.1) * _bump(f.across, -1, 0.42) + u(0.25, 1.1) * _bump(f.across, 1, 0.42)
    lit = (u(0.2, 0.36) + edges * (0.5 + 0.5 * lamps)) * (1 + 0.35 * f.joints)
    lit *= 0.4 + 0.6 * _bump(x, u(110, 160), 120)
    scene = _over(scene, lit * f.skin * (1 - 0.08 * f.creases), f.cover)
    image = _camera(scene, rng, u(0.6, 1.1), 0.2, 0.2, u(1.5, 3), 0.85)
    # Each sensor column has its own offset, and only six bits are kept.
    image += 1.5 * rng.standard_normal((120, 1), dtype=np.float32)
    return np.rot90(_bytes(image) & 0xFC).copy(), np.rot90(f.cover > 0.5).copy()


SCANNERS = {draw.__name__: draw for draw in (contactless, reflected, enclosed, webcam, side_lit)}

"""Five simulated near-infrared finger-vein scanners, a test set for finger outline finders.

`SCANNERS` maps a name to `draw(crop, rng) -> (image, truth)`. `crop` is a float picture in [0, 1] from
inside a horizontal finger, `image` is uint8 grey, and `truth` is true where the main finger is visible.
Scenes are composed in linear light, with lengths in pixels and the fingertip towards the right.
"""

import cv2
import numpy as np


def _grid(rows, cols):
    return np.meshgrid(np.arange(cols, dtype=np.float32), np.arange(rows, dtype=np.float32))


def _bump(distance, width):
    return np.exp(-np.minimum((distance / width) ** 2, 30))


def _step(distance, width=1.0):
    return np.clip(0.5 + distance / width, 0, 1)


def _over(back, front, alpha):
    return back + (front - back) * alpha


def _blur(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _clouds(rng, shape, size):
    """Smooth noise of about unit strength, with features `size` pixels across."""
    coarse = rng.standard_normal((shape[0] // size + 2, shape[1] // size + 2), dtype=np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _finger(crop, rng, x, y, tip, length, radius, tilt):
    """Coverage, transmission, place across (-1 to 1) and veins of a finger that ends at `tip`."""
    angle = np.radians(rng.uniform(-tilt, tilt))
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    dx, dy = x - tip[0] + length / 2, y - tip[1]  # the finger turns about its middle
    along = 0.5 - (dx * cos + dy * sin) / length  # 0 at the tip, 1 at the base
    across = dy * cos - dx * sin + rng.uniform(-0.4, 0.4) * radius * (along - 0.5) ** 2
    joints = _bump(along - rng.uniform(0.26, 0.32), 0.07) + _bump(along - rng.uniform(0.6, 0.68), 0.09)
    half = radius * (0.82 + rng.uniform(0.15, 0.3) * np.clip(along, 0, 1) + rng.uniform(0.02, 0.07) * joints)
    cap = np.maximum(1 - along * length / (1.15 * radius), 0)
    reach = np.sqrt((across / half) ** 2 + cap**2)
    side = np.clip(across / half, -1, 1)
    rows, cols = crop.shape
    detail = crop / (_blur(crop, 12) + 0.02)
    u, v = (1 - along) * (cols - 1), (side + 1) / 2 * (rows - 1)
    veins = np.clip(cv2.remap(detail, u, v, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT), 0.5, 1.4) ** 1.5
    through = veins * (0.75 + rng.uniform(0.25, 0.6) * joints + 0.25 * cap.clip(0, 1) - 0.15 * along)
    return _step((1 - reach) * half, 1.5), through, side, veins


def _camera(light, rng, blur, noise, gamma=0.7, black=4):
    """Defocus, shot and read noise, a tone curve and eight bits."""
    light = np.maximum(_blur(light, blur), 0)
    light += noise * np.sqrt(light + 0.02) * rng.standard_normal(light.shape, dtype=np.float32)
    return np.rint(black + (255 - black) * np.clip(light, 0, 1) ** gamma).astype(np.uint8)


def mirror_bench(crop, rng):
    """Wide laboratory rig: eight LEDs above, a dusty mirror that doubles the picture, rails, a tip stop."""
    x, y = _grid(304, 576)
    tip = rng.uniform(485, 535), rng.uniform(138, 166)
    cover, through, side, _ = _finger(crop, rng, x, y, tip, 540, rng.uniform(58, 76), 5)
    lamps = sum(rng.uniform(0.55, 1.15) * _bump(x[:1] - place, 55) for place in range(40, 540, 66))
    light = 0.025 + 0.006 * _clouds(rng, x.shape, 50) + 0.06 * lamps * _bump(y - 152, 95)
    for row in (34, 270):
        rail = 0.1 + 0.22 * lamps * _bump(y[:, :1] - row + 4, 4)
        for place in (90, 288, 486):
            rail *= 1 - 0.8 * _step(7 - np.hypot(x - place, y - row))
        light = _over(light, rail, _step(14 - abs(y - row), 3))
    light = _over(light, 0.2 + 0.25 * _bump(y - tip[1], 45), _step(x - 543, 3) * _step(78 - abs(y - 152), 3))
    light = _over(light, 0.48 * lamps * through * (1 - 0.62 * side**2), cover)
    light += 0.1 * cv2.warpAffine(light, np.float32([[1, 0, 2], [0, 1, 11]]), x.shape[::-1])
    light *= 1 - 0.5 * _step(_clouds(rng, x.shape, 5) - 3, 0.6)
    return _camera(light * rng.uniform(0.65, 1.35), rng, 1.1, 0.015), cover > 0.5


def upright_lightbox(crop, rng):
    """Stored upright: a dark finger and its tip before a burnt-out light panel, with bloom and smear."""
    x, y = _grid(232, 464)
    tip = rng.uniform(365, 425), rng.uniform(102, 130)
    cover, through, side, _ = _finger(crop, rng, x, y, tip, 450, rng.uniform(48, 64), 7)
    panel = _step(98 - abs(y - 116), 5) * _step(x - 62, 6) * _step(446 - x, 6)
    glow = 0.5 + 1.7 * _bump(x - rng.uniform(230, 300), 150) * _bump(y - rng.uniform(90, 140), 120)
    light = _over(0.07 + 0.01 * _clouds(rng, x.shape, 30), glow, panel)
    light *= 1 - 0.7 * _step(4 - abs(x - 335), 4)  # a strut across the panel
    skin = through * (0.2 + 0.3 * side**6) * (0.65 + 0.35 * _step(x - 62, 90))
    light = _over(light, skin, cover) * rng.uniform(0.65, 1.4)
    spill = np.maximum(light - 0.9, 0)
    light += 0.35 * _blur(spill, 5) + 0.08 * spill.mean(axis=1, keepdims=True)
    image = _camera(light, rng, 1.3, 0.02, gamma=0.85)
    return np.rot90(image).copy(), np.rot90(cover > 0.5).copy()


def whole_hand_cctv(crop, rng):
    """A hand under a lamp bar: neighbours in view, pegs between, interlaced analogue video with hum."""
    x, y = _grid(288, 352)
    radius, centre, end = rng.uniform(35, 45), rng.uniform(132, 156), rng.uniform(385, 430)
    light = 0.03 + 0.008 * _clouds(rng, x.shape, 40) + 0.07 * _bump(x - 190, 110)
    beam = 0.45 + 0.55 * _bump(x - rng.uniform(160, 220), 150)
    fan = rng.uniform(0.04, 0.13)
    for sign in (-1, 1):
        tip = end - rng.uniform(40, 110), centre + sign * (2 * radius + rng.uniform(5, 14))
        other = crop[::-1, ::sign].copy()
        cover, through, side, _ = _finger(other, rng, x, y - sign * fan * x, tip, 400, 0.92 * radius, 1.5)
        light = _over(light, rng.uniform(0.3, 0.55) * beam * through * (1 - 0.6 * side**2), cover)
    cover, through, side, _ = _finger(crop, rng, x, y, (end, centre), 430, radius, 3)
    light = _over(light, 0.6 * beam * through * (1 - 0.6 * side**2), cover)
    for sign in (-1, 1):
        distance = np.hypot(x - 120, y - centre - sign * (radius + 8))
        peg = _step(10 - distance)
        light, cover = _over(light, 0.02 + 0.25 * _bump(distance - 8, 1.5), peg), cover * (1 - peg)
    light[1::2] = np.roll(light[1::2], rng.integers(-3, 4), axis=1) * rng.uniform(0.88, 1)
    light *= rng.uniform(0.7, 1.4) * (1 + 0.1 * np.sin(y / 24 + rng.uniform(0, 7)))
    light = cv2.blur(light, (3, 1))
    light += 0.5 * (light - cv2.blur(light, (9, 1)))  # the camera's edge enhancement
    blanking = (x < 7) | (x > 347) | (y < 3)
    light[blanking] = 0
    return _camera(light, rng, 0.4, 0.04, black=16), (cover > 0.5) & ~blanking


def fisheye_tube(crop, rng):
    """A ribbed tube lit from one side, seen by a fisheye lens: round image, bulging finger, hot pixels."""
    x, y = _grid(360, 360)
    dx, dy = x - rng.uniform(175, 185), y - rng.uniform(175, 185)
    distance = np.hypot(dx, dy)
    stretch = 1 + 0.55 * (distance / 175) ** 2
    x, y = dx * stretch, dy * stretch
    tip = rng.uniform(150, 260), rng.uniform(-20, 20)
    cover, through, side, _ = _finger(crop, rng, x, y, tip, 500, rng.uniform(56, 74), 11)
    ribs = _step(np.cos(x / 8), 0.6)
    light = (0.03 + 0.2 * _step(-y - 70, 170) + 0.04 * _step(y - 70, 120)) * (0.7 + 0.45 * ribs)
    for place in (-120, -40, 40, 120):
        lamp = np.hypot(x - place, y + 165)
        light += rng.uniform(0.7, 1.2) * (2.5 * _bump(lamp, 9) + 0.25 * _bump(lamp, 30))
    skin = through * (0.12 + 0.8 * np.exp(-1.3 * (side + 1))) * (0.6 + 0.6 * _bump(x, 190))
    light = _over(light, skin, cover) * rng.uniform(0.75, 1.5)
    light *= (1 - 0.4 * (distance / 175) ** 2) * _step(172 - distance, 6)
    light += 0.07 * _bump(distance - 175, 2.5)  # the rim of the lens barrel
    image = _camera(light, rng, 0.9, 0.03)
    image.flat[rng.integers(0, image.size, 50)] = rng.integers(140, 256, 50)
    return image, (cover > 0.5) & (distance < 172)


def swipe_line_sensor(crop, rng):
    """A front-lit finger drawn over a line sensor: uneven speed, wobble, streaks, lost lines, coarse JPEG."""
    x, y = _grid(104, 320)
    travel = np.cumsum(np.exp(0.25 * _clouds(rng, (1, 320), 60)), axis=1)
    travel *= 320 / travel[0, -1]
    sway = 2 * _clouds(rng, (1, 320), 60) + 0.4 * _clouds(rng, (1, 320), 6)
    tip = rng.uniform(235, 305), rng.uniform(46, 58)
    cover, _, side, veins = _finger(crop, rng, travel, y + sway, tip, 290, rng.uniform(24, 31), 3)
    # Whatever stands still, such as the two guide walls, is drawn out into a stripe.
    light = 0.08 + 0.015 * _clouds(rng, (104, 1), 7) + 0.4 * _bump(y - 5, 4) + 0.25 * _bump(y - 98, 4)
    light *= 1 + rng.uniform(0, 1.2) * _step(travel - tip[0], 60)  # room light, once the finger has gone
    creases = sum(_bump(travel - tip[0] + place + 3 * side**2, 1.2) for place in (84, 180, 187))
    skin = 0.5 * veins**0.6 * (1 - 0.55 * side**2) * (1 - 0.25 * creases)
    shine = _bump(side - rng.uniform(-0.3, 0.3), 0.16) * (0.2 + 0.07 * _clouds(rng, x.shape, 3))
    light = _over(light, skin + shine, cover) * rng.uniform(0.65, 1.4)
    light *= (1 + 0.04 * _clouds(rng, (104, 1), 1)) * (1 + 0.04 * np.sin(x / 2.3 + rng.uniform(0, 7)))
    light[rng.integers(0, 104, 2)] *= 0.55  # dust on the sensor
    light[:, rng.integers(0, 320, rng.integers(0, 4))] = 0
    image = _camera(light, rng, 0.5, 0.025)
    _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 60))])
    return cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE), cover > 0.5


SCANNERS = {
    "mirror_bench": mirror_bench,
    "upright_lightbox": upright_lightbox,
    "whole_hand_cctv": whole_hand_cctv,
    "fisheye_tube": fisheye_tube,
    "swipe_line_sensor": swipe_line_sensor,
}

"""Fingers on scanners that do not exist, with their true outlines. The finger finder learns from these alone.

A kind of scene that is left out is a kind of failure, so everything varies independently and widely. The
ranges were chosen by eye; none is a measurement. Places are in heights of the frame, unless said otherwise.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from veinaudit.synthetic import rigs
from veinaudit.synthetic.phantom import TEXTURE, grow_finger
from veinaudit.synthetic.sketching import (
    SIDE,
    Rng,
    X,
    Y,
    blotches,
    blur,
    bump,
    chance,
    meander,
    ramp,
    scale,
    sign,
)

NO_FINGER = 0.14  # the shares of scenes
CROPS = 0.2
CROP_COVER = 0.97  # a finger that covers this much of its frame is a crop
VEIN_PATTERNS = 400


@dataclass(frozen=True)
class Scene:
    """A frame squeezed into a square, with any finger lying along the rows and its veins dark."""

    image: np.ndarray  # float32 in [0, 1]
    mask: np.ndarray  # the share of each pixel that shows the finger
    aspect: float  # the frame's length over its height

    @property
    def has_finger(self) -> bool:
        return bool(self.mask.any())

    @property
    def is_crop(self) -> bool:
        return bool(self.mask.mean() > CROP_COVER)


class Body(NamedTuple):
    """Where a finger lies."""

    midline: np.ndarray  # at each column
    along: np.ndarray  # each pixel's place on the axis, in widths of the finger
    offset: np.ndarray  # and across it: ±1 at the outline
    joints: np.ndarray  # near 1 at a joint
    cover: np.ndarray


def draw_scene(rng: Rng) -> Scene:
    """A raw picture of a finger, a crop from inside one, or a picture of something else."""
    kind = rng.random()
    if kind < NO_FINGER:
        light = rigs.anything_else(rng)
        image = rigs.expose(rng, light, max(float(light.mean()), rng.uniform(0, 1)))
        return Scene(image, np.zeros_like(image), scale(rng, 0.55, 4.5))
    return _crop(rng) if kind < NO_FINGER + CROPS else _raw(rng)


def _crop(rng: Rng) -> Scene:
    aspect = scale(rng, 1.4, 4.5)
    width = rng.uniform(1.12, 1.9)
    body = _body(rng, aspect, width, lift=rng.uniform(-0.4, 0.4) * (width - 1), unrest=0.25)
    light = _tissue(rng, body)
    if chance(rng, 0.15):  # resized for a network
        aspect = 1.0 if chance(rng, 0.6) else rng.uniform(1, 1.4)
    return _photograph(rng, light, np.ones_like(light), aspect, enhanced=chance(rng, 0.4))


def _raw(rng: Rng) -> Scene:
    aspect = scale(rng, 0.7, 3.8) if chance(rng, 0.93) else rng.uniform(0.5, 0.7)
    widths_in_view = scale(rng, 1.25, 7)
    width = float(np.clip(aspect / widths_in_view, rng.uniform(0.16, 0.3), rng.uniform(0.6, 1)))
    room = (1 - width) / 2
    lift = rng.uniform(-1, 1) * (room + 0.08 if chance(rng, 0.4) else room / 2)
    body = _body(rng, aspect, width, lift, unrest=1, tip=chance(rng, 0.45))
    light = rigs.background(rng, body.midline)
    for side in (-1, 1):
        beside = lift + side * width * rng.uniform(1.1, 1.7)
        if chance(rng, 0.12):  # the next finger, which is at the frame's edge or else out of the light
            neighbour = _body(rng, aspect, width, beside, unrest=0.5, tip=chance(rng, 0.5))
            lit = scale(rng, 0.1, 1 if abs(beside) > 0.45 else 0.4)
            light += neighbour.cover * (lit * _tissue(rng, neighbour) - light)
    if chance(rng, 0.2):  # a shadow or a halo
        cast = np.roll(blur(body.cover, scale(rng, 1.5, 8)), rng.integers(-5, 6), axis=0)
        light *= np.exp(rng.normal(0, 1.2) * cast)
    light += body.cover * (_tissue(rng, body) - light)
    mask = body.cover
    if chance(rng, 0.3):
        frame, shade = rigs.window(rng)
        light += frame * (shade - light)
        mask = mask * (1 - frame)
    if chance(rng, 0.08):  # a clamp or a rest in front of it
        clamp = rigs.clamp(rng)
        light += clamp * (scale(rng, 0.02, 3) - light)
    if mask.mean() < 0.08:
        return _raw(rng)
    return _photograph(rng, light, mask, aspect, enhanced=chance(rng, 0.2))


def _photograph(rng: Rng, light: np.ndarray, mask: np.ndarray, aspect: float, enhanced: bool) -> Scene:
    finger = mask > 0.5
    image = rigs.expose(rng, light, float(np.median(light[finger])))
    if enhanced:
        image = rigs.enhance(rng, image, finger)
    if chance(rng, 0.04):  # the publisher blacked out the background
        image = image * mask
    return Scene(image.astype(np.float32), mask.astype(np.float32), aspect)


def _body(rng: Rng, aspect: float, width: float, lift: float, unrest: float, tip: bool = False) -> Body:
    """`unrest` scales how far it departs from a level bar."""
    tilt = unrest * rng.normal(0, 0.06 if chance(rng, 0.8) else 0.2)
    tilt = float(np.clip(tilt * aspect, -0.6, 0.6))
    bend = unrest * width * rng.normal(0, 0.2)
    midline = lift + tilt * X + bend * (X**2 - 1 / 12)
    along = (X * aspect + (Y - midline) * tilt / aspect) / width

    first_joint = rng.uniform(-1.2, 0.2)
    places = first_joint + np.array([-1, 0, 1]) * rng.uniform(1, 1.8)
    joints = sum(
        bump(along - place, rng.uniform(0.12, 0.45)) * rng.uniform(0.3, 1) for place in places.tolist()
    )
    joints = np.asarray(joints)

    girth = 1 - unrest * rng.uniform(-0.1, 0.45) * X + unrest * rng.uniform(0, 0.1) * joints
    if tip:
        beyond_knuckle = (
            np.maximum(X - rng.uniform(0.05, 0.6), -1) * aspect / width / scale(rng, 0.35, 1.2) + 1
        )
        girth = girth * np.sqrt(1 - np.clip(beyond_knuckle, 0, 1) ** 2)
    if chance(rng, 0.15):  # the finger widens into the hand
        girth = girth * (1 + unrest * rng.uniform(0, 0.7) * bump(X + 0.5, scale(rng, 0.05, 0.25)))
    upper, lower = (
        1 + unrest * scale(rng, 0.005, 0.06) * meander(rng, int(rng.integers(4, 10))) for _ in "ul"
    )
    radius = width / 2 * girth * np.where(midline > Y, upper, lower)
    offset = (Y - midline) / np.maximum(radius, 1e-4)
    cover = ramp(radius - np.abs(Y - midline) - 0.01 * (radius < 0.01), scale(rng, 0.006, 0.025))
    return Body(midline, along, offset, joints, cover)


def _tissue(rng: Rng, body: Body) -> np.ndarray:
    """The light that comes through a finger, about 1 in its middle."""
    offset = np.clip(body.offset, -1, 1)
    level = rng.uniform(-0.1, 0.9) * body.joints * (1 - rng.uniform(0, 0.8) * offset**2)
    level += scale(rng, 0.03, 0.35) * blotches(rng, *rng.integers(2, 6, 2))
    level += scale(rng, 0.003, 0.04) * blotches(rng, *rng.integers(8, 40, 2))
    level += rng.normal(0, 0.7) * X + rng.normal(0, 0.15) * offset
    if chance(rng, 0.25):  # one end gets little light, or far too much
        level += rng.uniform(-3.5, 1.5) * bump(X - sign(rng) / 2, rng.uniform(0.1, 0.45))
    if chance(rng, 0.15):  # glare
        across = bump(Y - rng.uniform(-0.4, 0.4), scale(rng, 0.05, 0.6))
        level += rng.uniform(0.5, 2) * across * bump(X - rng.uniform(-0.5, 0.5), scale(rng, 0.04, 0.35))
    if chance(rng, 0.12):  # skin shines where it faces a lamp
        shine = bump(offset - rng.uniform(-0.5, 0.5), scale(rng, 0.08, 0.4))
        level += rng.uniform(0.2, 1) * shine * (1 + 0.4 * blotches(rng, 60, 60))
    level += _rims(rng, offset)
    level -= _veins(rng, body.along, offset)
    level -= _creases(rng, body)
    return np.exp(level)


def _rims(rng: Rng, offset: np.ndarray) -> np.ndarray:
    """Each rim is anything from much darker than the middle to clipped white."""
    level = np.zeros_like(offset)
    gain = depth = 0.0
    for side in (-1, 1):
        if side < 0 or chance(rng, 0.4):
            gain = rng.uniform(-1.6, 2) * rng.uniform(0.2, 1)
            depth = scale(rng, 0.05, 0.8)
        along_the_rim = 1 + scale(rng, 0.05, 0.6) * meander(rng, 4)
        level += gain * along_the_rim * bump(1 - side * offset, depth)
    return level


def _veins(rng: Rng, along: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """From barely visible to thick and nearly black."""
    rows, columns = TEXTURE
    shells = _vein_shells(int(rng.integers(VEIN_PATTERNS)))
    pattern = sum(shell * scale(rng, 0.15, 1.5) for shell in shells)
    pattern = cv2.GaussianBlur(np.asarray(pattern), (0, 0), scale(rng, 0.5, 4))
    column = along * scale(rng, 50, 140) + rng.uniform(0.3, 0.7) * columns
    row = np.arcsin(0.97 * offset) * scale(rng, 22, 55) + rng.uniform(0.3, 0.7) * rows
    places = np.array([column, row], np.float32)
    seen = cv2.remap(pattern, places[0], places[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    filling = np.exp(0.5 * blotches(rng, 3, 5))
    return scale(rng, 0.25, 6) * seen * filling * (1 - offset**4)


@cache
def _vein_shells(number: int) -> list[np.ndarray]:
    return grow_finger(np.random.default_rng([SIDE, number])).shells


def _creases(rng: Rng, body: Body) -> np.ndarray:
    """Thin dark lines across the joints."""
    lines = np.maximum(blotches(rng, int(rng.integers(3, 8)), int(rng.integers(40, 110))), 0)
    return scale(rng, 0.005, 0.2) * lines * body.joints**2

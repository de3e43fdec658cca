"""A synthetic finger, and near-infrared pictures of it.

The finger is a tapered cylinder with veins on shells at three depths, so a roll moves shallow veins
further than deep ones. Lengths are in finger widths and angles in radians, unless they are said to be
pixels. Every number here was chosen by eye; none is a measurement of real fingers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np


class Shell(NamedTuple):
    radius: float  # as a share of the finger's
    blur: float  # pixels
    absorption: float


class Pose(NamedTuple):
    slide: float  # along the axis
    lift: float  # across it
    tilt: float  # in the picture's plane
    roll: float  # round the axis
    twist: float  # more roll for each unit of length
    bend: float
    zoom: float
    pitch: float  # one end nearer to the camera


# The finger. A pair is a normal distribution's mean and deviation; a range is drawn from uniformly.
SHELLS = (Shell(0.97, 1.1, 0.10), Shell(0.86, 2.0, 0.17), Shell(0.7, 3.6, 0.20))
LENGTH, ARC = 4.0, 4.0  # the stretch of finger that has veins, along and around its axis
WIDTH = (1, 0.05)
TAPER = (0.05, 0.015)
JOINTS = ((-0.6, 0.65), 0.08)  # their places along the axis
JOINT_LENGTH = 0.24
JOINT_BULGE = 0.05

# Its veins, in pixels of a shell's texture.
TEXTURE = (160, 400)  # around and along
TRUNKS_RANGE = (3, 6)  # on a shell; a range of counts leaves out its end
FORKS_RANGE = (1, 3)  # on a vein
START_RANGE = (-40, 120)
CALIBRE_RANGE = (1.5, 2.5)
SHADE_RANGE = (150, 255)
FORK_ANGLE_RANGE = (0.5, 1.3)
TRUNK_HEADING = (0, 0.2)
TURN = (0, 0.17)
TURN_STEPS = 6  # how long a turn lasts
STEP = 8
TRUNK_STEPS = 50
TWIG_STEPS = 10  # a vein this short has no forks
STRAIGHTENING = 0.93  # at each step, so that a branch drifts back towards the axis
BRANCH_SHORTENING = 3
BRANCH_THINNING = 0.75
SUBPIXEL_BITS = 4

# The picture. Brightness runs from 0 to 1, and a drift is the deviation of a smooth factor's logarithm.
FRAME = 2.8  # the length that it shows
POSE_SPREAD = Pose(
    slide=0.09, lift=0.05, tilt=0.035, roll=0.13, twist=0.04, bend=0.012, zoom=0.02, pitch=0.015
)
POSE_FREEDOM = 5  # of Student's t: most people place a finger well, and now and then badly
POSE_LIMIT = 3  # spreads
TISSUE_GLOW = 0.36
JOINT_GLOW = 0.16
RIM_GLOW = 0.14
EXPOSURE_RANGE = (0.8, 1.25)
FILLING_DRIFT = 0.3  # veins fill and empty between pictures
LIGHT_DRIFT = 0.12
RIG_DRIFT = 0.25
DRIFT_KNOTS = (3, 5)
MOTTLE_DRIFT = 0.012
MOTTLE_KNOTS = (14, 24)
BACKGROUND = 0.05
RAIL_GLOW = 0.45  # the rig's two bright edges, beside the finger
RAIL_INSET = 0.04
RAIL_WIDTH = 0.015
OUTLINE_SHARPNESS = 25  # the finger fades out over 1 / 25 of its radius
NOISE = 0.012


@dataclass(frozen=True)
class Finger:
    shells: list[np.ndarray]  # absorption, (around, along), for each of SHELLS
    joints: np.ndarray  # their places along the axis
    width: float
    taper: float
    contrast: float


def grow_finger(rng: np.random.Generator, contrast: float = 1.0) -> Finger:
    """Make a finger with its own veins, joints, width and taper.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all randomness.
    contrast : float, optional
        Scales how much light the veins absorb. At 0 they are invisible.

    Returns
    -------
    finger : Finger
        What `photograph` takes pictures of.
    """
    shells = [_grow_shell(rng, shell) for shell in SHELLS]
    joints = rng.normal(*JOINTS)
    width = rng.normal(*WIDTH)
    taper = rng.normal(*TAPER)
    return Finger(shells, joints, width, taper, contrast)


def _grow_shell(rng: np.random.Generator, shell: Shell) -> np.ndarray:
    canvas = np.zeros(TEXTURE, np.uint8)
    for _ in range(rng.integers(*TRUNKS_RANGE)):
        along = rng.uniform(*START_RANGE)
        around = rng.uniform(0, TEXTURE[0])
        heading = rng.normal(*TRUNK_HEADING)
        calibre = rng.uniform(*CALIBRE_RANGE) + shell.blur
        _draw_vein(canvas, rng, np.array([along, around]), heading, TRUNK_STEPS, calibre)
    blurred = cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), shell.blur)
    return blurred * (shell.absorption / 255)


def _draw_vein(
    canvas: np.ndarray,
    rng: np.random.Generator,
    start: np.ndarray,
    heading: float,
    steps: int,
    calibre: float,
) -> None:
    """Draw a smooth random walk, and then its branches."""
    kicks = rng.normal(*TURN, steps + TURN_STEPS - 1)
    turns = np.convolve(kicks, np.ones(TURN_STEPS), "valid")
    headings = heading * STRAIGHTENING ** np.arange(steps) + turns
    moves = np.column_stack([np.cos(headings), np.sin(headings)])
    points = start + STEP * np.cumsum(moves, axis=0)
    fixed_point = (points * 2**SUBPIXEL_BITS).astype(np.int32)
    shade = int(rng.uniform(*SHADE_RANGE))
    cv2.polylines(canvas, [fixed_point], False, shade, round(calibre), cv2.LINE_AA, SUBPIXEL_BITS)
    if steps <= TWIG_STEPS:
        return
    forks = rng.integers(*FORKS_RANGE)
    thinner = max(1.0, calibre * BRANCH_THINNING)
    for fork in rng.integers(0, steps, forks):
        side = rng.choice([-1, 1])
        away = side * rng.uniform(*FORK_ANGLE_RANGE)
        _draw_vein(canvas, rng, points[fork], away, steps // BRANCH_SHORTENING, thinner)


def photograph(
    finger: Finger, rng: np.random.Generator, shape: tuple[int, int] = (160, 288), unrest: float = 1.0
) -> np.ndarray:
    """Take one raw picture of a finger, with its own pose, light and noise.

    Parameters
    ----------
    finger : Finger
        From `grow_finger`.
    rng : numpy.random.Generator
        The source of all randomness.
    shape : (int, int), optional
        Rows and columns. The columns always span the same length of finger.
    unrest : float, optional
        Scales how much the pose varies between pictures.

    Returns
    -------
    picture : (rows, columns) ndarray of uint8
        A bright, horizontal finger with dark veins, between the edges of a rig.
    """
    pose = _random_pose(rng, unrest)
    rows, columns = shape
    x = _centred(columns, columns)
    y = _centred(rows, columns)[:, None] - pose.lift
    along, across = _finger_coordinates(x, y, pose)
    joints = sum(_bump(along - float(joint), JOINT_LENGTH) for joint in finger.joints)
    girth = 1 - finger.taper * along + JOINT_BULGE * joints
    offset = across / (finger.width / 2 * girth)  # ±1 at the outline

    absorbed = np.zeros(shape, np.float32)
    for shell, texture in zip(SHELLS, finger.shells, strict=True):
        veins = _project(texture, along, offset / shell.radius, pose)
        absorbed += veins * _drift(rng, shape, FILLING_DRIFT)

    rim = np.clip(offset**2, 0, 1) ** 2
    tissue = TISSUE_GLOW + JOINT_GLOW * joints + RIM_GLOW * rim
    tissue *= _drift(rng, shape, MOTTLE_DRIFT, MOTTLE_KNOTS)
    lit = tissue * np.exp(-finger.contrast * absorbed)
    lit *= _drift(rng, shape, LIGHT_DRIFT)
    lit *= rng.uniform(*EXPOSURE_RANGE)

    # The rig stays where it is when the finger is lifted.
    from_rail = np.abs(y + pose.lift) + y[0, 0] + pose.lift + RAIL_INSET
    rig = BACKGROUND + RAIL_GLOW * _bump(from_rail, RAIL_WIDTH)
    inwards = 1 - np.abs(offset)
    cover = np.clip(inwards * OUTLINE_SHARPNESS + 0.5, 0, 1)
    picture = cover * lit
    picture += (1 - cover) * rig * _drift(rng, shape, RIG_DRIFT)
    picture += NOISE * rng.standard_normal(shape, np.float32)
    return np.clip(picture * 255, 0, 255).astype(np.uint8)


def _random_pose(rng: np.random.Generator, unrest: float) -> Pose:
    spread = np.array(POSE_SPREAD) * unrest
    draws = rng.standard_t(POSE_FREEDOM, len(spread))
    pose = spread * np.clip(draws, -POSE_LIMIT, POSE_LIMIT)
    return Pose(*pose.tolist())  # Python floats leave the picture float32


def _centred(count: int, columns: int) -> np.ndarray:
    """The places of `count` pixels, from their middle, in a picture that is `columns` long."""
    pixels = np.arange(count) - count / 2
    return (pixels * FRAME / columns).astype(np.float32)


def _finger_coordinates(x: np.ndarray, y: np.ndarray, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
    """Where each pixel lies along the finger's axis, and across it."""
    along = x + pose.tilt * y
    along *= 1 + pose.zoom + pose.pitch * x
    across = y - pose.tilt * x + pose.bend * x**2
    across *= 1 + pose.zoom + 2 * pose.pitch * x
    return along + pose.slide, across


def _project(texture: np.ndarray, along: np.ndarray, offset: np.ndarray, pose: Pose) -> np.ndarray:
    """A shell's absorption as the camera sees it. `offset` is ±1 at the shell's outline."""
    sine = np.clip(offset, -1, 1)
    angle = np.arcsin(sine) + pose.roll + pose.twist * along
    row = (angle / ARC + 0.5) * TEXTURE[0]
    column = (along / LENGTH + 0.5) * TEXTURE[1]
    fade = 1 - ((sine**2) ** 2) ** 2  # where the shell is seen edge on; squares are faster than ** 8
    return cv2.remap(texture, column, row, cv2.INTER_LINEAR) * fade


def _bump(distance: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-((distance / width) ** 2))


def _drift(
    rng: np.random.Generator, shape: tuple[int, int], size: float, knots: tuple[int, int] = DRIFT_KNOTS
) -> np.ndarray:
    """A smooth random factor near 1."""
    coarse = np.exp(size * rng.standard_normal(knots, np.float32))
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)

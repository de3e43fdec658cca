"""How an image is stored, and laying its finger horizontally with its veins dark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from statistics import fmean

import numpy as np

from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.finder import Sighting, look
from veinaudit.preprocess.thumbnails import thumbnail

MIN_SIDE = 24  # pixels
MIN_RANGE = 3 / 255  # of the brightest pixel; an image with less is blank

# Log-odds. They are round figures, and not tuned.
CLEAR = 6  # a finger that lies this clearly needs no second look
HABIT = 4  # what it is worth that nearly all of a data set's images are stored one way
NEGATIVES_ARE_RARE = -3
NEARLY_ALL = 0.9
SURE_MASK = 0.025  # of its area. With less doubt, a second view changed nothing in drawn scenes.


class Turn(Flag):
    """A change to a horizontal finger. Each undoes itself, and their order does not matter."""

    NONE = 0
    MIRROR_ENDS = auto()
    MIRROR_SIDES = auto()
    INVERT = auto()

    def apply(self, image: np.ndarray) -> np.ndarray:
        if Turn.MIRROR_ENDS in self:
            image = image[:, ::-1]
        if Turn.MIRROR_SIDES in self:
            image = image[::-1]
        if Turn.INVERT in self:
            image = 1 - image
        return np.ascontiguousarray(image)


HALF_TURN = Turn.MIRROR_ENDS | Turn.MIRROR_SIDES


@dataclass(frozen=True)
class Expectation:
    """Log-odds from before an image is seen, added to the network's. A user's word is infinite."""

    standing: float = 0
    crop: float = 0
    inverted: float = NEGATIVES_ARE_RARE


def habit(odds: Sequence[float], share: float = NEARLY_ALL) -> float:
    """What some images of a data set lead one to expect of the rest, from the network's odds for each."""
    agreeing = sum(each > 0 for each in odds)
    if odds and agreeing >= share * len(odds):
        return HABIT
    if odds and len(odds) - agreeing >= share * len(odds):
        return -HABIT
    return 0


@dataclass(frozen=True)
class Laid:
    """An image whose finger lies along the rows, with its veins dark."""

    image: np.ndarray
    thumbnail: np.ndarray
    transposed: bool
    turn: Turn  # made after any transposition
    masks: list[np.ndarray]  # the network's, from one view or two
    # Its log-odds, without the expectation.
    finger_odds: float
    crop_odds: float
    standing_odds: float  # for the image as it is stored
    inverted_odds: float  # likewise


def lay(image: np.ndarray, expected: Expectation, turn: Turn = Turn.NONE) -> Laid:
    """Transpose and invert an image as the network advises, and then make the further `turn`.

    Raises AcquisitionError if the image is too small, or blank.
    """
    if min(image.shape) < MIN_SIDE:
        raise AcquisitionError("image too small")
    if np.ptp(image) < MIN_RANGE * image.max() or not image.any():
        raise AcquisitionError("blank image")
    transposed, standing_odds, first = _direction(image, expected.standing)
    if transposed:
        image = np.ascontiguousarray(image.T)
    inverted_odds = first.inverted
    if inverted_odds > 0:  # its negative must then look the more natural of the two
        inverted_odds = (inverted_odds - look(1 - thumbnail(image), image.shape).inverted) / 2
    if inverted_odds + expected.inverted > 0:
        turn ^= Turn.INVERT
    image = turn.apply(image)
    small = thumbnail(image)
    if turn:
        first = look(small, image.shape)
    views = [first]
    if not _is_sure(first):  # a second view steadies the mask, and shows where the network is guessing
        second = look(HALF_TURN.apply(small), image.shape)
        views.append(replace(second, mask=HALF_TURN.apply(second.mask)))
    return Laid(
        image=image,
        thumbnail=small,
        transposed=transposed,
        turn=turn,
        masks=[view.mask for view in views],
        finger_odds=fmean(view.finger for view in views),
        crop_odds=fmean(view.crop for view in views),
        standing_odds=standing_odds,
        inverted_odds=inverted_odds,
    )


def _is_sure(sighting: Sighting) -> bool:
    doubt = np.minimum(sighting.mask, 1 - sighting.mask).sum()
    return sighting.finger > HABIT and doubt < SURE_MASK * sighting.mask.sum()


def _direction(image: np.ndarray, expected: float) -> tuple[bool, float, Sighting]:
    """Whether the finger stands, the network's odds of that, and its sighting of the finger laid down."""

    def view(transposed: bool) -> Sighting:
        turned = np.ascontiguousarray(image.T) if transposed else image
        return look(thumbnail(turned), turned.shape)

    guess = expected > 0
    sightings = {guess: view(guess)}
    against = sightings[guess].standing
    if against - abs(expected) > -CLEAR:
        sightings[not guess] = view(not guess)
        against = (against - sightings[not guess].standing) / 2
    odds = -against if guess else against
    stands = odds + expected > 0
    return stands, odds, sightings[stands]

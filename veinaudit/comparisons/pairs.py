"""What a pair of samples is: its kind, its direction, and the group that it counts for.

Nothing else decides these. Readers say what they know, and the audit counts what it is given.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from extractors.compiling import njit

# The kinds of pair. They index arrays of counts, in numba too, so they are plain integers.
IMPOSTOR = 0
GENUINE = 1
SAME_PERSON = 2  # two fingers of one person, where those do not count as impostors
KINDS = (IMPOSTOR, GENUINE, SAME_PERSON)


class Direction(Enum):
    """Which of two samples is the reference. References are the rows of a score matrix."""

    UPPER = "upper"  # the earlier sample, and the pair stands for both directions
    LOWER = "lower"  # the later sample, likewise
    ORDERED = "ordered"  # each direction is a trial of its own
    ORDERED_WITH_SELF = "ordered_with_self"  # and so is each sample against itself

    @property
    def symmetric(self) -> bool:
        return self in (Direction.UPPER, Direction.LOWER)

    @property
    def turns(self) -> int:
        """How many of a pair's two samples take a turn as the probe."""
        return 2 if self.symmetric else 1

    def allows(self, reference: np.ndarray, probe: np.ndarray) -> np.ndarray | bool:
        """Whether the samples with these row numbers are compared this way round."""
        if self is Direction.UPPER:
            return reference < probe
        if self is Direction.LOWER:
            return reference > probe
        if self is Direction.ORDERED:
            return reference != probe
        return True


@dataclass(frozen=True)
class Split:
    """One set of trials. Every array has an entry for each row of the table of samples."""

    name: str  # "all", or "development" and "evaluation"
    finger: np.ndarray  # equal integers mark samples of one finger
    references: np.ndarray  # bool
    probes: np.ndarray  # bool
    impostors: np.ndarray  # bool: an impostor pair counts only if both of its samples are marked
    direction: Direction = Direction.UPPER

    def same_finger(self, rows: slice | np.ndarray, columns: slice | np.ndarray) -> np.ndarray:
        """The cells in these rows and columns of the scores that compare a finger with itself."""
        return self.finger[rows, None] == self.finger[columns]

    def mask(self, rows: slice | np.ndarray, columns: slice | np.ndarray) -> np.ndarray:
        """The cells in these rows and columns of the scores that are trials."""
        index = np.arange(len(self.finger))
        wanted = self.references[rows, None] & self.probes[columns]
        wanted &= self.direction.allows(index[rows, None], index[columns])
        if not self.impostors.all():
            may_be_impostors = self.impostors[rows, None] & self.impostors[columns]
            wanted &= self.same_finger(rows, columns) | may_be_impostors
        return wanted


class Chunk(NamedTuple):
    """Some comparisons, as a reader gives them."""

    reference: np.ndarray  # rows in the table of samples
    probe: np.ndarray
    score: np.ndarray  # as the user gave it
    same_finger: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Chunk":
        return Chunk(*(column[chosen] for column in self))


class Pairs(NamedTuple):
    """Classified pairs, a column for each field."""

    reference: np.ndarray  # row in the table of samples
    probe: np.ndarray
    reference_person: np.ndarray
    probe_person: np.ndarray
    score: np.ndarray  # higher means more alike
    kind: np.ndarray

    def take(self, chosen: np.ndarray) -> "Pairs":
        """The pairs that a bool array marks, or that an array of integers lists."""
        index = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Pairs(*(column[index] for column in self))

    def turned(self) -> "Pairs":
        """The same pairs, with reference and probe exchanged."""
        return self._replace(
            reference=self.probe,
            probe=self.reference,
            reference_person=self.probe_person,
            probe_person=self.reference_person,
        )

    def as_probed(self, direction: Direction) -> list["Pairs"]:
        """The pairs once for each side that takes a turn as the probe."""
        return [self, self.turned()] if direction.symmetric else [self]


def join(chunks: list[Pairs]) -> Pairs:
    if len(chunks) == 1:
        return chunks[0]
    columns = zip(*chunks, strict=True)
    return Pairs(*map(np.concatenate, columns))


def classify(
    reference: np.ndarray,
    probe: np.ndarray,
    score: np.ndarray,
    same_finger: np.ndarray,
    person: np.ndarray,
    same_person_impostors: bool,
) -> Pairs:
    """Give each pair its people and its kind.

    Parameters
    ----------
    reference, probe : (pairs,) int32
        Rows in the table of samples.
    score : (pairs,) float64
    same_finger : (pairs,) bool
        Whether both samples show one finger. A list may know that from a label alone.
    person : (samples,) int32
        Whose each sample is.
    same_person_impostors : bool
        Whether two fingers of one person are impostors, or a kind of their own.
    """
    reference_person, probe_person = np.empty((2, len(score)), np.int32)
    kind = np.empty(len(score), np.uint8)
    pairs = Pairs(reference, probe, reference_person, probe_person, score, kind)
    _classify(pairs, same_finger, person, IMPOSTOR if same_person_impostors else SAME_PERSON)
    return pairs


@njit(cache=True, nogil=True)
def _classify(pairs: Pairs, same_finger: np.ndarray, person: np.ndarray, own_other_finger: int) -> None:
    reference, probe, reference_person, probe_person, _, kind = pairs
    for i in range(len(kind)):
        # Unsigned indices need no check for wrap-around.
        reference_person[i] = person[np.uint32(reference[i])]
        probe_person[i] = person[np.uint32(probe[i])]
        if same_finger[i]:
            kind[i] = GENUINE
        elif reference_person[i] == probe_person[i]:
            kind[i] = own_other_finger
        else:
            kind[i] = IMPOSTOR


@dataclass(frozen=True)
class GroupRule:
    """Which group an impostor pair counts for: its probe's, and with `both` only if its reference's too."""

    both: bool
    direction: Direction

    @property
    def turns(self) -> int:
        """How often each impostor pair is counted."""
        return 1 if self.both else self.direction.turns

    def view(self, pairs: Pairs) -> Pairs:
        """The pairs as they are counted: as given, then any impostor pairs that take a second turn."""
        if self.turns == 1:
            return pairs
        impostors = pairs.take(pairs.kind != GENUINE)
        return join([pairs, impostors.turned()])

    def between_members(self, pairs: Pairs, member: np.ndarray) -> Pairs:
        """The pairs with each sample's `member` in place of its person, who is one in each of their groups.

        One person's pair across two groups counts for its probe's, if the rule and the direction give it one.
        """
        reference, probe = member[pairs.reference], member[pairs.probe]
        own = pairs.reference_person == pairs.probe_person
        renamed = pairs._replace(reference_person=np.where(own, probe, reference), probe_person=probe)
        if self.both or self.direction.symmetric:
            return renamed.take(~own | (reference == probe))
        return renamed

    def group_of(self, view: Pairs, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's group, and whether it counts there. `codes` has each person's group."""
        group = codes[view.probe_person]
        if self.both:
            return group, group == codes[view.reference_person]
        return group, np.ones(len(group), bool)


def direction_of_list(reference: np.ndarray, probe: np.ndarray, samples: int) -> Direction:
    """A pair stands for both directions if the samples play both parts, but are compared one way only.

    Each half of that goes by the majority of pairs, so that a few rows more or less change nothing.
    """
    different = reference != probe
    is_reference, is_probe = np.zeros((2, samples), bool)
    is_reference[reference[different]] = True
    is_probe[probe[different]] = True
    plays_both = is_reference & is_probe
    first, second = plays_both[reference] & different, plays_both[probe] & different
    if 2 * np.count_nonzero(first | second) <= np.count_nonzero(different):
        return Direction.ORDERED
    reference, probe = reference[first & second], probe[first & second]
    # The last bit is the way round, so one sort serves both counts. Narrow keys sort faster.
    kind = np.min_scalar_type(2 * samples**2)
    low, high = np.minimum(reference, probe).astype(kind), np.maximum(reference, probe).astype(kind)
    keys = np.sort(2 * (low * samples + high) + (reference > probe))
    pairs = _distinct(keys >> 1)
    both_ways = _distinct(keys) - pairs
    return Direction.ORDERED if 2 * both_ways > pairs else Direction.UPPER


def _distinct(ascending: np.ndarray) -> int:
    return len(ascending) - int(np.count_nonzero(ascending[1:] == ascending[:-1]))


def direction_of_matrix(scores: np.ndarray) -> Direction:
    """Each pair counts once if a square matrix is symmetric, or one triangle is empty or constant."""
    above = np.triu(np.ones(scores.shape, bool), 1)
    upper = scores[above].astype(float)
    lower = scores.T[above].astype(float)
    known = upper[np.isfinite(upper)]
    spread = known.std() if len(known) else 0
    # A symmetric matcher in single precision gives the two directions alike only to about six digits.
    if np.allclose(upper, lower, rtol=1e-6, atol=1e-5 * spread, equal_nan=True):
        return Direction.UPPER
    upper_values = len(np.unique(known))
    lower_values = len(np.unique(lower[np.isfinite(lower)]))
    if min(upper_values, lower_values) > 1 or upper_values == lower_values:
        return Direction.ORDERED
    return Direction.UPPER if upper_values > lower_values else Direction.LOWER

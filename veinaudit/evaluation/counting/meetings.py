"""Numbers for the pairs of people who are compared, so that errors can be counted for each."""

import numpy as np

from extractors.compiling import njit
from veinaudit.comparisons.pairs import Pairs

# All pairs of 724 people. With more, the noise of single pairs hardly shows beside that of people.
MAX_MEETINGS = 1 << 18
NONE = -1  # the number of a pair of one person's samples, and of every pair once there are too many
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier for hashing


class Meetings:
    """In the order in which they first occur."""

    def __init__(self, people: int) -> None:
        self.room = min(MAX_MEETINGS, people * (people - 1) // 2)
        self.count = 0
        self._people = np.empty((self.room, 2), np.int32)
        self._table = np.full(4 << self.room.bit_length(), NONE, np.int32)

    @property
    def are_too_many(self) -> bool:
        return self.count > self.room

    @property
    def people(self) -> np.ndarray:
        """[meeting, the lower or the higher number of the two]"""
        return self._people[: self.count]

    def number(self, pairs: Pairs) -> np.ndarray:
        numbers = np.full(len(pairs.score), NONE, np.int32)
        if not self.are_too_many:
            ends = (pairs.reference_person, pairs.probe_person)
            self.count = _number(*ends, self._table, self._people, self.count, numbers)
        return numbers


@njit(cache=True, nogil=True)
def _number(
    first: np.ndarray, second: np.ndarray, table: np.ndarray, people: np.ndarray, count: int, out: np.ndarray
) -> int:
    """A hash table with linear probing. Gives the new count, or one more than there is room for."""
    mask = len(table) - 1
    for i in range(len(out)):
        if first[i] == second[i]:
            continue
        if i and first[i] == first[i - 1] and second[i] == second[i - 1]:
            out[i] = out[i - 1]
            continue
        low, high = min(first[i], second[i]), max(first[i], second[i])
        key = np.uint64(np.int64(low) << 32 | high)
        slot = np.int64(key * GOLDEN >> np.uint64(40)) & mask
        while table[slot] != NONE and (people[table[slot], 0] != low or people[table[slot], 1] != high):
            slot = (slot + 1) & mask
        if table[slot] == NONE:
            if count == len(people):
                return count + 1
            table[slot] = count
            people[count, 0] = low
            people[count, 1] = high
            count += 1
        out[i] = table[slot]
    return count

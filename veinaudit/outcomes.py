"""What a stage reports beside its numbers: failures, notes, and the outcome of the release gate."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

SYNTHETIC = "Synthetic data: these results describe no real people."


@dataclass(frozen=True)
class Failure:
    """Why a sample has no template. The reason is published, so it holds no path or subject."""

    reason: str


class Topic(Enum):
    """What a note is about."""

    READING = auto()  # how a file was read
    DATA = auto()  # the samples or the people
    PROTOCOL = auto()  # which pairs count
    METHOD = auto()  # how the scores were made
    RATES = auto()  # what the error rates leave out, or cannot resolve
    PAPER = auto()  # the replication alone


@dataclass(frozen=True)
class Note:
    """Something that a reader of the findings should also know. It is published."""

    text: str
    topic: Topic = Topic.DATA


def texts(notes: Iterable[Note]) -> list[str]:
    """The notes' sentences, each once. How the input was read comes first."""
    ordered = sorted(notes, key=lambda note: note.topic is not Topic.READING)
    return list(dict.fromkeys(note.text for note in ordered))


class Gate(IntEnum):
    """The outcome of the release gate. Its value is the command's exit status."""

    PASSED = 0  # or no gate was asked for
    FAILED = 3
    UNDECIDED = 4


def worst_gate(gates: Iterable[Gate]) -> Gate:
    """One outcome for several audits: a failure outweighs a doubt, and a doubt a pass."""
    ranking = [Gate.PASSED, Gate.UNDECIDED, Gate.FAILED]
    return max(gates, key=ranking.index)

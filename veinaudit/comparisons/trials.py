"""One method's comparisons, from a matrix or a list, as a stream of chunks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Split
from veinaudit.errors import InputError
from veinaudit.evaluation.counting.kernels import GENUINE, classify

CHUNK = 1 << 21  # cells read at a time
KEPT = 1 << 22  # up to this many pairs stay in memory between passes

Chunk = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # reference, probe, score, is genuine


@dataclass(frozen=True)
class Trials:
    """Build one with `matrix_trials` or `listed_trials`. Arrays have an entry for each sample."""

    read: Callable[[], Iterator[Chunk]]
    size: int  # about the number of pairs
    subjects: np.ndarray  # the people who take part
    person: np.ndarray  # index into subjects; -1 for a sample that takes no part
    finger: np.ndarray
    references: np.ndarray
    probes: np.ndarray
    failed: np.ndarray | None = None  # failures to acquire, where they are known
    symmetric: bool = False  # each pair is listed once and stands for both directions
    has_samples: bool = True  # False if a list names only people or fingers
    names: np.ndarray | None = None  # the samples' names in the user's file
    sign: int = 1  # -1 for distances, which are negated on the way in and on the way out
    precision: type = np.float64
    foreign: bool = True  # somebody else's scores, which may be the wrong way round
    development: "Trials | None" = None  # where thresholds are fixed, if not on these trials
    notes: list[str] = field(default_factory=list)


class Pairs(NamedTuple):
    reference: np.ndarray  # samples
    probe: np.ndarray
    one: np.ndarray  # their people
    other: np.ndarray
    score: np.ndarray
    kind: np.ndarray

    def take(self, chosen: np.ndarray) -> "Pairs":
        index = np.flatnonzero(chosen)
        return Pairs(*(column[index] for column in self))

    def mirrored(self) -> "Pairs":
        """Also each impostor pair the other way round."""
        back = self.take(self.kind != GENUINE)
        return join([self, Pairs(back.probe, back.reference, back.other, back.one, back.score, back.kind)])


def join(chunks: list[Pairs]) -> Pairs:
    return chunks[0] if len(chunks) == 1 else Pairs(*map(np.concatenate, zip(*chunks, strict=True)))


class Stream:
    """Passes over the trials. Each step gives the scored pairs and those without a score."""

    def __init__(self, trials: Trials, same_person_impostors: bool) -> None:
        self.trials, self.same_person_impostors = trials, same_person_impostors
        self.kept: tuple[Pairs, Pairs] | None = None
        if trials.size <= KEPT and (chunks := list(self)):
            self.kept = join([c[0] for c in chunks]), join([c[1] for c in chunks])

    def __iter__(self) -> Iterator[tuple[Pairs, Pairs]]:
        return iter([self.kept]) if self.kept else map(self._classify, self.trials.read())

    def _classify(self, chunk: Chunk) -> tuple[Pairs, Pairs]:
        reference, probe, score, genuine = chunk
        one, other = np.empty((2, len(score)), np.int32)
        score = np.require(
            score if self.trials.sign > 0 else np.negative(score, dtype=float), float, ["C", "W"]
        )
        pairs = Pairs(reference, probe, one, other, score, genuine.astype(np.uint8))
        classify(tuple(pairs), self.trials.person, not self.same_person_impostors)
        finite = np.isfinite(score)
        if finite.all():
            return pairs, pairs.take(finite[:0])
        if np.isinf(score).any():
            raise InputError(
                "Some scores are infinite. Give them a finite value, or leave them empty (NaN) to count "
                "them as failed comparisons."
            )
        return pairs.take(finite), pairs.take(~finite)


def _people(subject: np.ndarray, active: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes, subjects = pd.factorize(subject[active])
    person = np.full(len(subject), -1, np.int32)
    person[active] = codes
    return np.asarray(subjects), person


def _identities(samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's subject, and a number for its finger."""
    if "subject" not in samples or samples["subject"].isna().any():
        raise InputError("The table of samples needs a `subject` column with a value in every row.")
    keys = [name for name in ("subject", "finger") if name in samples]
    finger = samples.groupby(keys, sort=False, dropna=False).ngroup().to_numpy(np.int32, copy=True)
    return samples["subject"].astype(str).to_numpy(object), finger


def listed_trials(
    samples: pd.DataFrame, chunk: Chunk, *, has_samples: bool, distances: bool = False
) -> Trials:
    """Trials from a list. The chunk's references and probes are row numbers of `samples`."""
    subject, finger = _identities(samples)
    reference, probe = (np.array(rows, np.int32) for rows in chunk[:2])
    columns, n = (reference, probe, *chunk[2:]), len(samples)

    def read() -> Iterator[Chunk]:
        for start in range(0, len(probe), CHUNK):
            a, b, score, genuine = (column[start : start + CHUNK] for column in columns)
            yield a, b, score, genuine

    references, probes = np.zeros((2, n), bool)
    references[reference] = probes[probe] = True
    symmetric = has_samples and len(probe) == n * (n - 1) // 2 and not (reference == probe).any()
    if symmetric:
        keys = np.minimum(reference, probe).astype(np.int64) * n + np.maximum(reference, probe)
        symmetric = len(np.unique(keys)) == len(keys)
    if symmetric:
        references = probes = references | probes
    return Trials(
        read,
        len(probe),
        *_people(subject, references | probes),
        finger,
        references,
        probes,
        symmetric=symmetric,
        has_samples=has_samples,
        names=samples["name"].to_numpy(object) if "name" in samples else None,
        sign=-1 if distances else 1,
        precision=np.float32 if chunk[2].dtype == np.float32 else np.float64,
    )


def _open(scores: np.ndarray | Path) -> np.ndarray:
    if not isinstance(scores, str | Path):
        return np.asarray(scores)
    try:
        return np.asarray(np.load(scores, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {scores} as a NumPy matrix of numbers: {error}") from error


def _filled_part(scores: np.ndarray | Path, n: int) -> str:
    """Which cells of somebody's own matrix hold scores: "upper", "lower" or "both" triangles."""
    rows = np.unique(np.linspace(0, n - 1, 2000).astype(int))
    part = np.concatenate([_open(scores)[np.ix_(band, rows)] for band in np.array_split(rows, 20)])
    above = np.triu(np.ones(part.shape, bool), 1)
    upper, lower = part[above].astype(float), part.T[above].astype(float)
    known = upper[np.isfinite(upper)]
    if np.allclose(upper, lower, rtol=1e-6, atol=1e-5 * known.std() if len(known) else 0, equal_nan=True):
        return "upper"
    values = [len(np.unique(half[np.isfinite(half)])) for half in (upper, lower)]
    if min(values) > 1 or values[0] == values[1]:
        return "both"
    return "upper" if values[0] > values[1] else "lower"


def matrix_trials(
    scores: np.ndarray | Path,
    samples: pd.DataFrame,
    splits: list[Split] | None = None,
    failed: np.ndarray | None = None,
    *,
    distances: bool = False,
) -> Trials:
    """Trials from an N x N matrix, or a .npy file, whose rows (references) and columns follow `samples`.

    Without `splits`, every pair of different samples counts: once if the matrix is symmetric or only one
    triangle is filled, and in both directions otherwise. Of two splits, the first fixes the thresholds.
    """
    n, shape, dtype = len(samples), _open(scores).shape, _open(scores).dtype
    if shape != (n, n) or n < 2:
        raise InputError(
            f"The score matrix has shape {shape} and the table has {n} samples. The matrix needs a row "
            "and a column for each sample, and at least two samples."
        )
    if dtype.kind not in "fiub":
        raise InputError(f"The score matrix holds {dtype} values, not real numbers.")
    subject, finger = _identities(samples)
    foreign, part = splits is None, "upper"
    if splits is None:
        part, every = _filled_part(scores, n), np.ones(n, bool)
        splits = [Split("all", finger, every, every, every, "unordered" if part == "upper" else "ordered")]
    notes = ["The score matrix is not symmetric, so each pair of samples counts in both directions."]
    if "finger" not in samples:
        notes.append("The samples name no finger, so every pair of one subject's samples counts as genuine.")

    def build(split: Split) -> Trials:
        def read() -> Iterator[Chunk]:
            index, step = np.arange(n, dtype=np.int32), max(1, CHUNK // n)
            for start in range(0, n, step):
                rows, columns = slice(start, start + step), slice(start * (split.order == "unordered"), n)
                mask = split.mask(rows, columns)
                if part == "lower":
                    mask &= index[rows, None] > index
                if mask.any():
                    # Mapping the file afresh for each band keeps its pages out of resident memory.
                    yield (
                        np.repeat(index[rows], mask.sum(axis=1)),
                        np.broadcast_to(index[columns], mask.shape)[mask],
                        _open(scores)[rows, columns][mask],
                        (split.finger[rows, None] == split.finger[columns])[mask],
                    )

        active = split.references | split.probes
        return Trials(
            read,
            int(split.references.sum()) * int(split.probes.sum()) // (1 + (split.order == "unordered")),
            *_people(subject, active),
            split.finger.astype(np.int32),
            split.references,
            split.probes,
            failed=None if failed is None else np.asarray(failed, bool) & active,
            symmetric=split.order == "unordered" or part == "lower",
            sign=-1 if distances else 1,
            precision=dtype.type if dtype.kind == "f" else np.float64,
            foreign=foreign,
            notes=notes[part != "both" :],
        )

    return replace(build(splits[-1]), development=build(splits[0]) if len(splits) > 1 else None)

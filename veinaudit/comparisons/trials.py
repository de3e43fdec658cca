"""One method's comparisons, from a matrix or a list, in a form that can be read in chunks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.comparisons.matrices import Matrix
from veinaudit.comparisons.pairs import Chunk, Direction, Split, direction_of_list
from veinaudit.errors import InputError

CHUNK = 1 << 21  # cells read at a time: some tens of megabytes of pairs
ABSENT = -1  # the person of a sample that takes no part
LABELS = ("finger", "session")


@dataclass(frozen=True)
class Trials:
    """Build one with `matrix_trials` or `listed_trials`. Other arrays than `subjects` follow the samples."""

    read: Callable[[], Iterator[Chunk]]
    size: int  # about the number of pairs
    subjects: np.ndarray
    person: np.ndarray  # index into `subjects`, or ABSENT
    finger: np.ndarray
    references: np.ndarray
    probes: np.ndarray
    direction: Direction
    distances: bool = False
    precision: type = np.float64
    failed: np.ndarray | None = None  # failures to acquire, where they are known
    has_samples: bool = True  # False if a list names only people or fingers
    has_people: bool = True  # False if a list holds bare scores. Two stand-ins then take their place.
    names: np.ndarray | None = None  # the samples' names in the user's file
    foreign: bool = True  # somebody else's scores, which may be the wrong way round
    development: "Trials | None" = None  # where thresholds are fixed, if not on these trials
    # Known only of our own images: floats `quality`, `sharpness`, `contrast` and `saturation` (NaN where
    # unknown), and bools `turned` (and put right) and `doubtful` (on the review list).
    captures: pd.DataFrame | None = None
    # Attributes that vary within a person. Those of pairs follow a list, in the order of `read`.
    sample_columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    pair_columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    sample_labels: pd.DataFrame = field(default_factory=pd.DataFrame)  # LABELS, which are not audited

    @cached_property
    def takes_part(self) -> np.ndarray:
        """For each of `subjects`, whether a sample of theirs is compared."""
        return np.isin(np.arange(len(self.subjects)), self.person)

    def as_given(self, similarity: Any) -> Any:
        """A score or threshold in the user's units. The audit negates distances to get similarities."""
        return -similarity if self.distances else similarity

    def as_similarity(self, threshold: float) -> float:
        """A user's threshold, in the scores' precision so that a score of 0.3 does not exceed 0.3."""
        return self.as_given(float(self.precision(threshold)))


def share_subjects(trials: dict[str, Trials]) -> tuple[pd.Index, dict[str, Trials]]:
    """Everybody in any method's trials, and the trials with their people numbered by that one index."""
    subjects = pd.Index(np.concatenate([each.subjects for each in trials.values()])).unique()
    shared = {}
    for method, each in trials.items():
        place = subjects.get_indexer(each.subjects)
        person = np.where(each.person == ABSENT, ABSENT, place[each.person]).astype(np.int32)
        shared[method] = replace(each, subjects=subjects.to_numpy(object), person=person)
    return subjects, shared


def finger_numbers(samples: pd.DataFrame) -> np.ndarray:
    """A number for each sample's finger. Without a column of fingers, each subject has one."""
    if "subject" not in samples or samples["subject"].isna().any():
        raise InputError("The table of samples needs a `subject` column with a value in every row.")
    labels = [name for name in ("subject", "finger") if name in samples]
    return samples.groupby(labels, sort=False, dropna=False).ngroup().to_numpy(np.int32, copy=True)


def _number_people(samples: pd.DataFrame, active: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The subjects of the active samples, and each sample's place among them."""
    subject = samples["subject"].astype(str).to_numpy(object)
    codes, subjects = pd.factorize(subject[active])
    person = np.full(len(subject), ABSENT, np.int32)
    person[active] = codes
    return np.asarray(subjects), person


def listed_trials(
    samples: pd.DataFrame,
    listed: Sequence[np.ndarray],
    *,
    has_samples: bool,
    distances: bool = False,
    direction: Direction | None = None,
) -> Trials:
    """Trials from a list of comparisons.

    Parameters
    ----------
    samples : DataFrame
        With a column `subject`, and perhaps `finger` and `sample`.
    listed : four arrays
        The fields of a `Chunk`, for the whole list.
    has_samples : bool
        Whether the rows of `samples` are single samples, and not only people or fingers.
    distances : bool
        Whether lower scores mean more alike.
    direction : Direction, optional
        By default, the one that the list shows.
    """
    finger = finger_numbers(samples)
    reference, probe, score, same_finger = listed
    whole = Chunk(np.array(reference, np.int32), np.array(probe, np.int32), score, same_finger)

    def read() -> Iterator[Chunk]:
        for start in range(0, len(score), CHUNK):
            yield whole.take(slice(start, start + CHUNK))

    direction = direction or direction_of_list(whole.reference, whole.probe, len(samples))
    references, probes = np.zeros((2, len(samples)), bool)
    references[whole.reference] = True
    probes[whole.probe] = True
    active = references | probes
    if direction.symmetric:
        references = probes = active
    subjects, person = _number_people(samples, active)
    return Trials(
        read=read,
        size=len(score),
        subjects=subjects,
        person=person,
        finger=finger,
        references=references,
        probes=probes,
        direction=direction,
        distances=distances,
        precision=np.float32 if score.dtype == np.float32 else np.float64,
        has_samples=has_samples,
        names=samples["sample"].to_numpy(object) if "sample" in samples else None,
        sample_labels=samples.filter(LABELS).reset_index(drop=True),
    )


def matrix_trials(
    scores: np.ndarray | Path | Matrix,
    samples: pd.DataFrame,
    splits: Sequence[Split] | None = None,
    failed: np.ndarray | None = None,
    *,
    distances: bool = False,
) -> Trials:
    """Trials from a matrix of scores.

    Parameters
    ----------
    scores : (samples, samples) array, the path of a .npy file, or Matrix
        References are rows. NaN is a pair without a score.
    samples : DataFrame
        With a column `subject`, and perhaps `finger`.
    splits : one or two Splits, optional
        Of two, the first fixes the thresholds. By default every pair of different samples counts, in
        the direction that the matrix shows.
    failed : (samples,) bool, optional
        Failures to acquire.
    distances : bool
        Whether lower scores mean more alike.
    """
    matrix = scores if isinstance(scores, Matrix) else Matrix.square(scores, len(samples))
    foreign = splits is None
    if splits is None:
        everything = np.ones(len(samples), bool)
        splits = [
            Split("all", finger_numbers(samples), everything, everything, everything, matrix.direction())
        ]

    def trials_of(split: Split) -> Trials:
        active = split.references | split.probes
        subjects, person = _number_people(samples, active)
        cells = int(split.references.sum()) * int(split.probes.sum())
        return Trials(
            read=partial(matrix.chunks, split, CHUNK),
            size=cells // split.direction.turns,
            subjects=subjects,
            person=person,
            finger=split.finger.astype(np.int32),
            references=split.references,
            probes=split.probes,
            direction=split.direction,
            distances=distances,
            precision=matrix.precision,
            failed=None if failed is None else np.asarray(failed, bool) & active,
            foreign=foreign,
            sample_labels=samples.filter(LABELS).reset_index(drop=True),
        )

    if len(splits) == 1:
        return trials_of(splits[0])
    development, evaluation = splits
    return replace(trials_of(evaluation), development=trials_of(development))

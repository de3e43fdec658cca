"""What a user says about their scores, and what reading them gives."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from veinaudit.comparisons.scores.accounts import Account
from veinaudit.comparisons.trials import Trials
from veinaudit.config.base import Columns, Frozen
from veinaudit.datasets.numbers import is_number
from veinaudit.datasets.tables import Source
from veinaudit.outcomes import Note

NONE = "none"  # as an option's value: the data only seems to call for one


def _as_texts(codes: object) -> list[str]:
    return [str(code).strip() for code in (codes if isinstance(codes, list | tuple) else [codes])]


class ScoreFormat(Frozen):
    """What a score file's own names and values do not tell.

    Each field is also a keyword of `veinaudit.audit`. Case and punctuation in column names do not matter.

    Attributes
    ----------
    reference, probe : str, optional
        The column of that side's subject, or of its path or identifier.
    score : str or sequence of str, optional
        The column of scores, or the variable of a .mat or .npz file. Several, in a sequence or separated
        by commas, are audited as several methods.
    label : str, optional
        The column that says whether a pair is genuine. With `none`, subjects and fingers alone decide.
    method : str, optional
        The column that names the matcher, in a file that holds several.
    reference_finger, probe_finger : str or sequence of str, optional
        The column of that side's finger, or several that name it together. Give both or neither.
    subject_part : int, optional
        The part of a path that names the person: 1 is the first, and -1 the last.
    subject_pattern : str, optional
        A regular expression that finds the person in a path or an identifier, by its group `subject` or
        else its first group. It may have a group `finger`; other named groups become attributes. It
        overrides `subject_part`.
    finger_pattern : str, optional
        A regular expression whose first group finds the finger in a sample's name.
    columns : str or sequence of str, optional
        The names of the columns, for a file with no header.
    distances : bool, default False
        Whether a lower score means more alike.
    failed_score : float, str or a sequence of them, optional
        The scores or words that stand for a failed comparison. With `none`, every other number is a score.
    decimal : {"point", "comma"}, optional
        The scores' decimal mark. The other one then marks thousands.
    keep_repeats : bool, default False
        Whether rows that repeat a pair of samples are trials of their own.
    ordered : bool, optional
        Whether a listed pair counts only for its probe, or stands for both directions. By default the
        list itself tells.
    """

    reference: str | None = None
    probe: str | None = None
    score: Columns = ()
    label: str | None = None
    method: str | None = None
    reference_finger: Columns = ()
    probe_finger: Columns = ()
    subject_part: int | None = None
    subject_pattern: str | None = None
    finger_pattern: str | None = None
    columns: Columns = ()
    distances: bool = False
    failed_score: Annotated[tuple[str, ...], BeforeValidator(_as_texts)] = ()
    decimal: Literal["point", "comma"] | None = None
    keep_repeats: bool = False
    ordered: bool | None = None

    @property
    def failure_codes(self) -> tuple[float, ...]:
        """Those of `failed_score` that are numbers."""
        return tuple(float(code.replace(",", ".")) for code in self.failed_score if is_number(code))


class Inputs(NamedTuple):
    scores: Source | np.ndarray
    samples: Source | None = None  # a matrix's rows; or the people of a list's identifiers
    probe_samples: Source | None = None  # the same for its columns or probes, if they are other samples
    impostors: Source | np.ndarray | None = None  # a second list. The first is then of genuine pairs.


@dataclass(frozen=True)
class ScoreFile:
    trials: dict[str, Trials]  # by method
    people: pd.DataFrame | None  # as in `People.table`
    notes: list[Note]
    accounts: dict[str, Account] = field(default_factory=dict)
    synthetic: bool = False

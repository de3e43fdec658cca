"""From a score file to a table with a row for each comparison, under the standard column names.

A new format of file gets a branch in `_as_table`. A new spelling of a column goes in `SIDES`, `FIELDS` or
`OTHER_COLUMNS`.
"""

from pathlib import Path

import pandas as pd

from veinaudit.comparisons.score_spaced import read_spaced
from veinaudit.config.base import Columns, Frozen
from veinaudit.datasets.headers import Synonyms, column_name
from veinaudit.datasets.tables import read_table
from veinaudit.errors import InputError

# A column about one side of a comparison is named SIDE_FIELD, in any of these spellings. Earlier ones win.
SIDES = {
    "reference": ("reference", "bio_ref", "ref", "enrol", "enroll", "gallery"),
    "probe": ("probe", "test", "query"),
}
FIELDS = {
    "subject": (
        "person",  # first, since in bob's files the subject is whatever is matched, a finger perhaps
        "subject",
        "subject_id",
        "person_id",
        "speaker",
        "reference_id",
        "id",
        "",  # the side's name alone
        "path",
        "file",
    ),
    "finger": ("finger", "finger_id", "instance"),
    "sample": ("sample", "sample_id", "image"),
    "template": ("key", "template_id"),  # unlike samples, named apart on each side
}
OTHER_COLUMNS = {
    "score": ("similarity", "similarity_score", "match_score", "comparison_score", "distance"),
    "label": ("genuine", "is_genuine", "mated", "is_mated", "target", "ground_truth"),
    "method": ("matcher", "algorithm"),
}


class ScoreFormat(Frozen):
    """How to read a score file whose columns do not have the usual names.

    Each field is also a keyword of `veinaudit.audit`. Case and punctuation in column names do not matter.

    Attributes
    ----------
    reference, probe : str, optional
        The column of that side's subject, or of its path.
    score : str or sequence of str, optional
        The column of scores. Several, in a sequence or separated by commas, are audited as several methods.
    label : str, optional
        The column that says whether a pair is genuine.
    method : str, optional
        The column that names the matcher, in a file that holds several.
    reference_finger, probe_finger : str, optional
        The column of that side's finger. Give both or neither.
    subject_part : int, optional
        The part of a path that names the person: 1 is the first, and -1 the last.
    subject_pattern : str, optional
        A regular expression that finds the person in a path, by its group `subject` or else its first
        group. It may also have a group `finger`. It overrides `subject_part`.
    columns : str or sequence of str, optional
        The names for a file of space-separated columns with no header.
    distances : bool, default False
        Whether a lower score means more alike.
    """

    reference: str | None = None
    probe: str | None = None
    score: Columns = ()
    label: str | None = None
    method: str | None = None
    reference_finger: str | None = None
    probe_finger: str | None = None
    subject_part: int | None = None
    subject_pattern: str | None = None
    columns: Columns = ()
    distances: bool = False


def score_columns(format: ScoreFormat) -> list[str]:
    """The columns of `read_score_table` that hold scores."""
    return [column_name(name) for name in format.score] or ["score"]


def read_score_table(source: Path | pd.DataFrame, format: ScoreFormat) -> pd.DataFrame:
    """The comparisons as `read_table` gives them, with both subjects and all of `score_columns`."""
    chosen = _chosen_columns(format)
    scores = score_columns(format)
    taken = [*chosen.values(), *scores]
    for column in taken:
        if taken.count(column) > 1:
            raise InputError(f"The column {column!r} is given two roles.")

    needed = {"reference_subject": "reference_subject", "probe_subject": "probe_subject"} | chosen
    source = _as_table(source, format)
    try:
        table = read_table(source, [*needed.values(), *scores], _synonyms(chosen, taken))
    except InputError as error:
        if "no column" in str(error):
            raise InputError(f"{error} Name its columns with --reference, --probe and --score.") from None
        raise

    renamed = {role: table[column] for role, column in chosen.items()}
    superseded = [column for column in chosen.values() if column not in chosen]
    return table.assign(**renamed).drop(columns=superseded)


def _as_table(source: Path | pd.DataFrame, format: ScoreFormat) -> Path | pd.DataFrame:
    """Read the formats that only scores come in. An ordinary table is left for `read_table`."""
    if isinstance(source, pd.DataFrame):
        return source
    path = Path(source)
    if path.suffix.lower() == ".npy":
        raise InputError(f"{source} is a matrix, so it needs a table of its samples: give --samples.")
    spaced = read_spaced(path, format.columns)
    if spaced is not None:
        return spaced
    return source


def _chosen_columns(format: ScoreFormat) -> dict[str, str]:
    """The columns that the user named, by their standard names."""
    options = {
        "reference_subject": format.reference,
        "probe_subject": format.probe,
        "label": format.label,
        "method": format.method,
        "reference_finger": format.reference_finger,
        "probe_finger": format.probe_finger,
    }
    return {role: column_name(given) for role, given in options.items() if given}


def _synonyms(chosen: dict[str, str], taken: list[str]) -> Synonyms:
    """The usual spellings of the columns, but for the roles and the columns that the user has settled."""
    usual: dict[str, tuple[str, ...]] = {}
    for side, prefixes in SIDES.items():
        for field, endings in FIELDS.items():
            spellings = [f"{prefix}_{ending}" for ending in endings for prefix in prefixes]
            usual[f"{side}_{field}"] = tuple(spelling.rstrip("_") for spelling in spellings)
    usual |= OTHER_COLUMNS

    synonyms = {}
    for role, others in usual.items():
        if role not in chosen:
            synonyms[role] = [other for other in others if other not in taken]
    return synonyms

"""The person and the finger in a path or an identifier, and advice where the subjects are not people."""

import re
import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from veinaudit.comparisons.scores.formats import ScoreFormat
from veinaudit.errors import InputError, some

# Ways to find a person, in the order in which they are suggested.
GUESSES = (
    *(ScoreFormat(subject_part=part) for part in (1, 2, -2, -3)),
    *(ScoreFormat(subject_pattern=rf"^(?:.*/)?([^/{mark}]+)") for mark in "_-"),
    ScoreFormat(subject_pattern=r"^(?:.*/)?([^/]+)_"),
)
FILE_NAME = r"\.[A-Za-z]\w{1,4}$"
# A person, and then one of their fingers.
FINGER_IDS = (
    r"(?P<subject>[^/]*\d)[-_/](?P<finger>[^-_/]+)",
    r"(?P<subject>[^-_/]*\d)[-_/](?P<finger>[^/]+)",
    r"(?P<subject>[^/]*\d)(?P<finger>[LRlr]\d?)",
    r"(?P<finger>[LRlr]\d?|[Ll]eft|[Rr]ight)[-_](?P<subject>[^/]*\d)",
)
MAX_FINGERS = 10
MIN_HOLDERS = 3  # fewer may as well be sites or batches, whose people are numbered


def split_subjects(samples: pd.DataFrame, format: ScoreFormat) -> pd.DataFrame:
    """With `subject` cut as the user says. The whole names the `sample`, unless something else does."""
    if format.subject_part is not None or format.subject_pattern is not None:
        paths = samples["subject"].str.replace("\\", "/").str.removeprefix("./")
        labels = _labels(paths, format)
        nameless = labels["subject"] == ""
        if nameless.any():
            raise InputError(f"The subject's part or pattern finds no person in {paths[nameless].iloc[0]!r}.")
        samples = samples.assign(**{"sample": samples.get("sample", paths), **dict(labels.items())})
    if format.finger_pattern is not None:
        if "sample" not in samples:
            raise InputError("--finger-pattern needs names of samples, in a column or in paths.")
        samples = samples.assign(finger=_extract(samples["sample"], format.finger_pattern).iloc[:, 0])
    return samples


def _labels(paths: pd.Series, format: ScoreFormat) -> pd.DataFrame:
    pattern = format.subject_pattern
    if pattern is None:  # Arrow's expressions are several times quicker, but lack some of Python's features
        found = pc.extract_regex(pa.array(paths), _in_part("(?P<subject>[^/]*)", format.subject_part or 0))
        subjects = pd.Series(pc.struct_field(found, "subject"), paths.index, "str")
        return pd.DataFrame({"subject": subjects.fillna("")})
    groups = _extract(paths, pattern)
    if "subject" not in groups:
        groups["subject"] = groups.get(0, "")  # the first group, if it has no name
    return groups[[name for name in groups if isinstance(name, str)]]


def _extract(paths: pd.Series, pattern: str) -> pd.DataFrame:
    try:
        codes, distinct = pd.factorize(paths)
        return distinct.str.extract(re.compile(pattern)).fillna("").iloc[codes].set_axis(paths.index)
    except (re.error, ValueError) as error:
        raise InputError(f"A pattern must be a regular expression with a group: {error}") from None


def _in_part(pattern: str, part: int | None) -> str:
    """The pattern, held to one part of a path, or else to the whole."""
    if part is None:
        return f"^{pattern}$"
    if part == 0:
        raise InputError("--subject-part counts from 1, or from -1 at the end.")
    if part < 0:
        return rf"(?:^|/){pattern}(?:/[^/]*){{{-part - 1}}}$"
    return rf"^(?:\.?/)*(?:[^/]+/+){{{part - 1}}}{pattern}(?:/|$)"


def are_files(subjects: pd.Series) -> bool:
    return bool(subjects.str.contains(FILE_NAME).all())


def how_to_find_people(
    subjects: pd.Series, reference: np.ndarray, probe: np.ndarray, genuine: np.ndarray | None
) -> str:
    """Advice for subjects that name samples. It has the first guess that fits the pairs."""
    paths = subjects.str.replace("\\", "/")
    different = reference != probe
    for guess in GUESSES:
        people = _labels(paths, guess)["subject"]
        codes, _ = pd.factorize(people)
        same = codes[reference] == codes[probe]
        if (people == "").any() or same.all() or not same[different].any():
            continue
        if genuine is None or same[genuine].mean() > 0.5:
            option = f"--subject-part {guess.subject_part}"
            if guess.subject_pattern:
                option = f"--subject-pattern {shlex.quote(guess.subject_pattern)}"
            return f"If names such as {paths.iloc[probe[0]]} hold the person, add {option}"
    return (
        "If they name samples, give a table of each one's subject with --samples, or say where in a name "
        "the person is with --subject-part or --subject-pattern."
    )


def refuse_finger_ids(samples: pd.DataFrame, format: ScoreFormat, name: str) -> None:
    """Were fingers counted as people, the intervals would be too narrow."""
    if "finger" in samples or format.subject_pattern is not None:
        return
    subjects = samples["subject"].drop_duplicates()
    for pattern in FINGER_IDS:
        if not subjects.str.fullmatch(pattern).all():
            continue
        parts = _extract(subjects, f"^{pattern}$")
        fingers = parts["subject"].value_counts()
        if len(fingers) >= MIN_HOLDERS and fingers.median() >= 2 and parts["finger"].nunique() <= MAX_FINGERS:
            part = format.subject_part
            patterns = (pattern, pattern.replace("?P<finger>", "?:"), "([^/]+)" if part else "(.+)")
            as_fingers, as_samples, as_people = (shlex.quote(_in_part(each, part)) for each in patterns)
            raise InputError(
                f"The subjects of {name} seem to name fingers, not people: {some(sorted(subjects), 4)}\n"
                f"  If each is a finger, add --subject-pattern {as_fingers}\n"
                f"  If each is a sample, add --subject-pattern {as_samples}\n"
                f"  If each is a person, add --subject-pattern {as_people}"
            )

"""What each column of a list of scores means. A new spelling goes in `SIDES`, `FIELDS` or `OTHER_COLUMNS`."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from veinaudit.comparisons.scores.formats import NONE, ScoreFormat
from veinaudit.datasets.headers import SYNONYMS, Expected, column_name, find_roles
from veinaudit.datasets.tables import Table
from veinaudit.errors import InputError

# A column about one side of a comparison is named SIDE_FIELD, in any of these spellings. Earlier ones win.
SIDES = {
    "reference": ("reference", "bio_ref", "ref", "enrol", "enroll", "gallery"),
    "probe": ("probe", "test", "query"),
}
IDENTIFIERS = ("reference_id", "id", "", "path", "file")  # of the subject, if no better column names it
FIELDS = {
    # In bob's files the subject is whatever is matched, so beside a person it is a finger.
    "subject": ("person", "subject", "subject_id", "person_id", "speaker", *IDENTIFIERS),
    "finger": ("finger", "finger_id", "instance", "subject", "subject_id"),
    "sample": (
        "sample",
        "sample_id",
        "image_id",
        "filename",
        "*_path",
        "*_file",
        "img",
        "utt",
        "utterance",
        "image",
        "path",
        "file",
        "key",
        "template_id",
        "template",
        *IDENTIFIERS,
    ),
    "hand": ("hand", "hand_side", "side", "eye"),
    "gender": SYNONYMS["gender"],
    "age": SYNONYMS["age"],
}
OTHER_COLUMNS = {
    "score": ("score", "similarity", "similarity_score", "match_score", "comparison_score", "distance"),
    "label": ("label", "genuine", "is_genuine", "mated", "is_mated", "target", "ground_truth"),
    "method": ("method", "matcher", "algorithm"),
}
SPELLINGS = {spelling.replace("_", "") for spellings in FIELDS.values() for spelling in spellings}
WORD = re.compile(r"[^\W\d_]+|\d+")


@dataclass(frozen=True)
class Meaning:
    """The names of a table's columns, by what they hold."""

    scores: list[str]
    label: str | None
    method: str | None
    sides: dict[str, dict[str, list[str]]]  # by side, then by field or attribute. Only a finger has several.
    others: list[str]  # about the pair, if anything

    @property
    def has_people(self) -> bool:
        return "subject" in self.sides["probe"]


def expected_header(format: ScoreFormat) -> Expected:
    """What tells the header from a title."""
    subjects = {
        side: [f"{prefix}_{ending}".strip("_") for prefix in prefixes for ending in FIELDS["subject"]]
        for side, prefixes in SIDES.items()
    }
    chosen = {name: [name] for name in _chosen(format)}
    return Expected(chosen | subjects | OTHER_COLUMNS, [*chosen, *SIDES, "score"], format.columns)


def has_usual_names(table: Table) -> bool:
    return bool(find_roles(list(table.cells), expected_header(ScoreFormat()).synonyms))


def find_meaning(table: Table, format: ScoreFormat) -> Meaning:
    """The user's word comes first, and then the usual names."""
    chosen = _chosen(format)
    for name, times in Counter(chosen).items():
        if times > 1:
            raise InputError(f"The column {name!r} is given two roles.")
        if name not in table.cells:
            raise table.lacks([name])
    free = [name for name in table.cells if name not in chosen]
    settled = {"score": format.score, "label": format.label, "method": format.method}
    usual = find_roles(free, {role: names for role, names in OTHER_COLUMNS.items() if not settled[role]})
    free = [name for name in free if name not in usual.values()]
    if not format.score and "score" not in usual:
        if "score" in chosen:
            raise InputError("The column 'score' is given two roles. Name the scores with --score.")
        raise table.lacks(["score"], "Name its columns with --reference, --probe and --score.")

    sides = {}
    for side in SIDES:
        sides[side] = _side_columns(side, free, format)
        taken = {name for names in sides[side].values() for name in names}
        free = [name for name in free if name not in taken]
    reference, probe = sides.values()
    if ("subject" in reference) != ("subject" in probe):
        lacking = "reference" if "subject" in probe else "probe"
        raise table.lacks([f"{lacking}_subject"], f"Name that column with --{lacking}.")
    if ("finger" in reference) != ("finger" in probe):
        raise InputError(
            f"{table.name} names the finger on one side only. Give --reference-finger and --probe-finger."
        )
    label = usual.get("label")
    if format.label and format.label != NONE:
        label = column_name(format.label)
    return Meaning(
        scores=[column_name(name) for name in format.score] or [usual["score"]],
        label=label,
        method=column_name(format.method) if format.method else usual.get("method"),
        sides=sides,
        others=free,
    )


def side_cells(cells: pd.DataFrame, fields: dict[str, list[str]]) -> pd.DataFrame:
    """One side's columns, under the names of their fields."""
    columns = {}
    for field, (first, *more) in fields.items():
        columns[field] = cells[first].str.cat(cells[more], sep="_") if more else cells[first]
    return pd.DataFrame(columns)


def _chosen(format: ScoreFormat) -> list[str]:
    """The columns that the user named."""
    label = None if format.label == NONE else format.label
    given = (format.reference, format.probe, label, format.method, *format.score)
    return [column_name(name) for name in (*given, *format.reference_finger, *format.probe_finger) if name]


def _side_columns(side: str, free: list[str], format: ScoreFormat) -> dict[str, list[str]]:
    endings: dict[str, str] = {}
    for prefix in SIDES[side]:
        for name in free:
            if (ending := _ending(name, prefix)) is not None:
                endings.setdefault(ending, name)
    for ending, name in _twins(side, free, format).items():
        if name not in endings.values():
            endings.setdefault(ending, name)

    given = {"subject": getattr(format, side), "finger": getattr(format, f"{side}_finger")}
    roles = find_roles(list(endings), {field: FIELDS[field] for field in FIELDS if not given.get(field)})
    field_of = {ending: field for field, ending in roles.items()}
    fields = {}
    for ending, name in endings.items():  # a spare identifier is no attribute
        if ending in field_of or ending.replace("_", "") not in SPELLINGS:
            fields[field_of.get(ending, ending)] = [name]
    if given["subject"]:
        fields["subject"] = [column_name(given["subject"])]
    if given["finger"]:
        fields["finger"] = [column_name(name) for name in given["finger"]]
    return fields


def _ending(name: str, prefix: str) -> str | None:
    """What follows a side's prefix. `ReferenceID` has lost its word break, but `testosterone` had none."""
    if name == prefix or name.startswith(f"{prefix}_"):
        return name[len(prefix) + 1 :]
    letters = name.replace("_", "")
    rest = letters.removeprefix(prefix.replace("_", ""))
    return rest if rest != letters and rest in SPELLINGS else None


def _twins(side: str, free: list[str], format: ScoreFormat) -> dict[str, str]:
    """If the user's two sides differ in one word, as `id1` and `id2` do, so do `finger1` and `finger2`."""
    first, second = (WORD.findall(column_name(name or "")) for name in (format.reference, format.probe))
    differing = [words for words in zip(first, second, strict=False) if words[0] != words[1]]
    if len(first) != len(second) or len(differing) != 1:
        return {}
    mark = dict(zip(SIDES, differing[0], strict=True))[side]
    marked = {name: WORD.findall(name) for name in free if mark in WORD.findall(name)}
    return {"_".join(word for word in words if word != mark): name for name, words in marked.items()}

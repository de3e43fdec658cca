"""Tables with a row for each sample: checking their labels, and finding their files."""

import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from veinaudit.datasets.headers import SYNONYMS
from veinaudit.datasets.known import KnownSubset
from veinaudit.datasets.labels import LABELS, loose_id, one_spelling
from veinaudit.datasets.tables import Source, blank_cells, read_table
from veinaudit.errors import Problem
from veinaudit.outcomes import Note

MANIFEST_SYNONYMS = {
    **SYNONYMS,
    "path": ("file_path", "image_path", "file", "file_name", "image_file", "image", "image_name"),
    "finger": ("finger_id", "finger_no", "finger_number", "finger_name", "digit"),
    "session": ("session_id", "session_no", "session_number", "sitting", "visit"),
    "sample": ("sample_id", "sample_no", "sample_number", "trial"),
    "hand": ("hand_side", "side"),
}
IMAGE_COLUMNS = "^(path|synthetic|certainty|failure_.*)$"  # in a run's own samples.csv,
GRADES = ["quality", "sharpness", "contrast", "saturation", "turned", "problem"]  # as are all these together


@dataclass
class Listing:
    """Samples as a table or a folder lists them, and what reading them brought to light."""

    table: pd.DataFrame  # text, by row number: labels, attributes and perhaps `path`
    synthetic: bool = False
    known: KnownSubset | None = None
    notes: list[Note] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_manifest(source: Source, folder: Path) -> Listing:
    """A manifest's samples, with absolute paths. Its relative paths start from `folder`."""
    table = read_table(source, ["path", "subject", "finger"], MANIFEST_SYNONYMS)
    listing = Listing(table, synthetic="synthetic" in table)
    _check_labels(listing)
    _check_paths(listing, folder)
    return listing


def read_sample_list(source: Source) -> Listing:
    """Samples that were scored elsewhere, and so need no path and no finger."""
    table = read_table(source, ["subject"], MANIFEST_SYNONYMS)
    synthetic = "synthetic" in table
    if "data" in table and (table["data"] == "synthetic").all():
        synthetic = True
    unused = list(table.filter(regex=IMAGE_COLUMNS))
    if set(GRADES) <= set(table):
        unused += GRADES
    if synthetic:
        unused.append("data")
    listing = Listing(table.drop(columns=unused, errors="ignore"), synthetic)
    if "finger" not in table:
        listing.table["finger"] = "1"
        text = "The samples name no finger, so every pair of one subject's samples counts as genuine."
        listing.notes.append(Note(text))
    _check_labels(listing)
    return listing


def _check_labels(listing: Listing) -> None:
    """Give each label one spelling, and record those that are blank or doubtful."""
    table = listing.table
    for name in table.columns.intersection(["session", "sample"]):
        if (table[name] == "").all():
            del table[name]
    for name in table.columns.intersection(["path", *LABELS]):
        listing.problems += blank_cells(table[name], f"the {name} is blank")
    for name in table.columns.intersection(LABELS):
        table[name] = table[name].str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)  # saved as floats
    for name in table.columns.intersection(["finger", "session", "hand"]):
        table[name] = one_spelling(table[name], loose_id)
    if _fingers_need_hands(table):
        hands = table.pop("hand")
        listing.problems += blank_cells(hands, "the hand is blank")
        table["finger"] = hands + "_" + table["finger"]
    _check_subjects(listing)


def _fingers_need_hands(table: pd.DataFrame) -> bool:
    """Whether a label such as "index" names a finger on each of somebody's hands."""
    if "hand" not in table:
        return False
    hands = table.groupby(["subject", "finger"])["hand"].nunique()
    return hands.max() > 1


def _check_subjects(listing: Listing) -> None:
    subjects = listing.table["subject"]
    usual = one_spelling(subjects)
    for row, subject in subjects[subjects != usual].items():
        cause = f"subject {subject} is also written {usual[row]}; use one spelling, or tell them apart"
        listing.problems.append(Problem(row, cause))
    without_zeros = usual.drop_duplicates().map(loose_id)
    if without_zeros.duplicated().any():
        text = "Some subjects differ only by leading zeros. They count as different people."
        listing.notes.append(Note(text))


def _check_paths(listing: Listing, folder: Path) -> None:
    """Make the paths absolute, and record the files that are missing or listed twice."""
    cells = listing.table["path"]
    paths = cells.map(lambda cell: _locate(folder, cell))
    first_row: dict[str, int] = {}
    for row, cell, path in zip(cells.index, cells, paths, strict=True):
        if not cell:  # already recorded as blank
            continue
        if not path:
            cause = f"there is no file {cell} (paths start from the manifest's folder)"
            listing.problems.append(Problem(row, cause))
        elif path in first_row:
            cause = f"{cell} is already listed in row {first_row[path]}"
            listing.problems.append(Problem(row, cause))
        else:
            first_row[path] = row
    listing.table["path"] = paths


def _locate(folder: Path, cell: str) -> str:
    """The absolute path of a manifest's file, or "" if there is none."""
    slashed = cell.replace("\\", "/")
    # macOS stores accents decomposed, and editors compose them.
    composed = unicodedata.normalize("NFC", slashed)
    decomposed = unicodedata.normalize("NFD", slashed)
    for spelling in (slashed, cell, composed, decomposed):
        path = folder / spelling
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            if ".." in path.parts:
                path = path.parent.resolve() / path.name
            return str(path)
    return ""

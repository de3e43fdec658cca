"""Tables with a row for each sample: checking their labels, and finding their files."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from veinaudit.datasets.headers import SYNONYMS, Expected, find_roles
from veinaudit.datasets.keys import KEY, with_key
from veinaudit.datasets.known import KnownSubset
from veinaudit.datasets.labels import LABELS, join_hands, loose_id, one_spelling
from veinaudit.datasets.spoofs import find_spoofs
from veinaudit.datasets.tables import Source, Table, blank_cells, read_table
from veinaudit.errors import Problem, count, in_rows
from veinaudit.outcomes import Note

MANIFEST_SYNONYMS = {
    **SYNONYMS,
    "path": ("path", "file_path", "image_path", "file", "file_name", "image_file", "image", "image_name"),
    "finger": ("finger", "finger_id", "finger_no", "finger_number", "finger_name", "digit"),
    "session": ("session", "session_id", "session_no", "session_number", "sitting", "visit"),
    "sample": ("sample", "sample_id", "sample_no", "sample_number", "trial"),
    "hand": ("hand", "hand_side", "side", "eye"),
}
ID_COLUMNS = {"sample": ("template_id", "template", "sample_id", "sample", "path", "file", "file_name")}
RUN_COLUMNS = "^(certainty|failure_.*)$"  # in a run's own samples.csv,
GRADES = ["quality", "sharpness", "contrast", "saturation", "turned", "problem"]  # as are all these together
ROUNDED_ID = r"\d\.\d{1,6}[eE]\+[1-9]\d"  # 1.23457E+11
NO_FINGERS = Note("The samples name no finger, so every pair of one subject's samples counts as genuine.")


@dataclass
class Listing:
    """Samples as a table or a folder lists them, and what reading them brought to light."""

    table: pd.DataFrame  # text, by row number: labels, attributes and perhaps `path`
    synthetic: bool = False
    known: KnownSubset | None = None
    notes: list[Note] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # A folder has none of these.
    source: Table | None = None
    roles: dict[str, str] = field(default_factory=dict)  # of the source's columns, but for the attributes
    spoofs: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # by row of the source

    def reading(self, title: str, attribute_roles: dict[str, str]) -> list[Note]:
        return [self.source.reading(title, attribute_roles | self.roles)] if self.source else []


def read_manifest(source: Source, folder: Path) -> Listing:
    """A manifest's samples, with absolute paths. Its relative paths start from `folder`."""
    required = ["path", "subject", "finger"]
    table = read_table(source, Expected(MANIFEST_SYNONYMS, required)).standard(MANIFEST_SYNONYMS, required)
    listing = _listing(table)
    if listing.spoofs.any():
        listing.table = listing.table[~listing.spoofs]
        listing.notes.append(Note(f"Left out: {count(listing.spoofs.sum(), 'spoof image')}."))
    _check_labels(listing)
    _check_paths(listing, folder)
    return listing


def read_sample_list(source: Source, identifiers: Sequence[str] = ()) -> Listing:
    """Samples that were scored elsewhere, and so need no path and no finger.

    With the `identifiers` that a list of scores uses, the column that holds them is named KEY.
    """
    table = read_table(source, Expected(MANIFEST_SYNONYMS, ["subject"]))
    if len(identifiers):
        usual = find_roles(list(table.cells), ID_COLUMNS).get("sample")
        table = with_key(table, identifiers, "sample", usual, "Head the right one template_id.")
    others = table.cells.columns.drop(KEY, errors="ignore")
    if not table.has_header and len(others) == 1:  # as in Kaldi's utt2spk
        table = table.renamed({others[0]: "subject"})
    listing = _listing(table.standard(MANIFEST_SYNONYMS, ["subject"]))
    _check_labels(listing)
    return listing


def _listing(table: Table) -> Listing:
    """Take out the columns that are neither labels nor attributes."""
    cells = table.cells
    roles = {name: name for name in ("path", *LABELS)} | {KEY: "sample"}
    marks = synthetic_marks(cells)
    spoofs, attacks = find_spoofs(cells.drop(columns=["path", KEY, *LABELS], errors="ignore"))
    roles |= dict.fromkeys(marks, "synthetic mark") | dict.fromkeys(attacks, "spoof mark")
    unused = list(cells.filter(regex=RUN_COLUMNS))
    if set(GRADES) <= set(cells):
        unused += GRADES
    kept = cells.drop(columns=[*marks, *attacks, *unused])
    return Listing(kept, synthetic=bool(marks), source=table, roles=roles, spoofs=spoofs)


def synthetic_marks(cells: pd.DataFrame) -> list[str]:
    """The columns that say that the data describes no real people."""
    marks = ["synthetic"] if "synthetic" in cells else []
    if "data" in cells and (cells["data"] == "synthetic").all():
        marks.append("data")
    return marks


def rounded_ids(subjects: pd.Series) -> list[Problem]:
    """A spreadsheet cuts a long number to six digits when it saves CSV, which can make two people one."""
    rows = subjects.index[subjects.str.fullmatch(ROUNDED_ID)]
    return in_rows(rows, "a spreadsheet has rounded the subject; format the column as text, or save as .xlsx")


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
    listing.table = join_hands(table)
    if "hand" in table and "hand" not in listing.table:
        listing.roles["hand"] = "finger"
        listing.problems += blank_cells(table["hand"], "the hand is blank")
    _check_subjects(listing)


def _check_subjects(listing: Listing) -> None:
    subjects = listing.table["subject"]
    listing.problems += rounded_ids(subjects)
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

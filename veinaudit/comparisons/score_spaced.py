"""Score files with spaces between their columns, such as bob's 4- and 5-column files."""

import io
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from veinaudit.datasets.compression import open_decompressed
from veinaudit.errors import InputError, Problem, refuse

HEAD_LINES = 50  # from which the format is judged; a rule of thumb
MIN_COLUMNS = 3  # reference, probe and score
BOB_COLUMNS = {
    4: ("reference_subject", "probe_subject", "probe_key", "score"),
    5: ("reference_subject", "reference_key", "probe_subject", "probe_key", "score"),
}
SCORE = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|nan|none|-?inf", re.IGNORECASE)
DECIMAL = re.compile(r"-?\d*\.\d+")
WORD = re.compile(r"[A-Za-z]\w*")


def read_spaced(path: Path, names: tuple[str, ...]) -> pd.DataFrame | None:
    """The file's cells, or None if it has another format. `names` are the user's for its columns, if any."""
    try:
        with _open_text(path, errors="strict") as file:
            lines = list(islice(file, HEAD_LINES))
    except Exception:  # not text: read_table reads it, or says why not
        return None
    rows = [line.split() for line in lines]
    head = [row for row in rows if row and not row[0].startswith("#")]
    has_tabs = "\t" in "".join(lines)
    has_header = not has_tabs and _starts_with_header(head)

    if names:
        return _read_columns(path, names, has_header)
    if has_header:
        return _read_columns(path, tuple(head[0]), has_header)
    if not _looks_like_bob(head):
        return None
    if _ends_in_labels(head):
        raise InputError(
            f"{path} has no header, and its last column looks like labels. Name the columns with --columns."
        )
    return _read_columns(path, BOB_COLUMNS[len(head[0])], has_header)


def _open_text(path: Path, errors: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_decompressed(path), "utf-8-sig", errors, newline="")


def _ends_in_scores(head: list[list[str]]) -> bool:
    return all(SCORE.fullmatch(row[-1]) for row in head)


def _starts_with_header(head: list[list[str]]) -> bool:
    """A header has a word for each cell of the rows below, and none of the separators of other formats."""
    if len(head) < 2 or len(head[0]) < MIN_COLUMNS:
        return False
    first = head[0]
    same_width = all(len(row) == len(first) for row in head)
    all_words = all(map(WORD.fullmatch, first))
    return same_width and all_words and not _ends_in_scores(head)


def _looks_like_bob(head: list[list[str]]) -> bool:
    if not head:
        return False
    return len(head[0]) in BOB_COLUMNS and _ends_in_scores(head)


def _ends_in_labels(head: list[list[str]]) -> bool:
    """Whether the last column is all 0 or 1, while another could be the score."""
    binary = all(row[-1] in "01" for row in head)
    return binary and any(map(DECIMAL.fullmatch, head[0]))


def _read_columns(path: Path, names: tuple[str, ...], has_header: bool) -> pd.DataFrame:
    with _open_text(path, errors="replace") as file:
        lines = pd.Series(file.read().split("\n"), dtype="str")
    lines = lines.str.strip()
    is_comment = lines.str.startswith("#")
    is_row = (lines != "") & ~is_comment
    if has_header:
        is_row[is_row.argmax()] = False

    cells = lines.astype(pd.ArrowDtype(pa.string())).str.split()
    widths = cells.list.len().to_numpy()
    ragged = is_row & (widths != len(names))
    problems = []
    for line in np.flatnonzero(ragged).tolist():
        problems.append(Problem(line + 1, f"{widths[line]} columns, not {len(names)}"))
    refuse(str(path), problems)

    rows = cells[is_row]
    table = pd.DataFrame({name: rows.list[position] for position, name in enumerate(names)})
    return table.reindex(lines.index)  # with blank rows, so that messages count rows as the file does

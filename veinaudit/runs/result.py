"""What a finished command gives back."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from veinaudit.errors import printable
from veinaudit.outcomes import SYNTHETIC, Gate

TERMINAL_WIDTH = 100
HEADINGS = {
    "method": "method",
    "genuine": "genuine",
    "impostor": "impostor",
    "failed_images": "failed images",
    "eer": "EER",
    "fnmr_at_fmr_0.01": "FNMR at FMR 1%",
    "fnmr_at_fmr_0.001": "at FMR 0.1%",
    "fmr_at_fnmr_0.001": "FMR at FNMR 0.1%",
}


@dataclass(frozen=True)
class Result:
    """A finished audit. All of it can be published.

    Attributes
    ----------
    folder : Path or None
        Where it was written. None for an audit in memory.
    tables : dict of DataFrame
        Those of `folder/tables`, by file name. `performance`, `groups` and `differentials` are also
        attributes.
    findings : list of str
        The results in plain sentences.
    notes : list of str
        What a reader of the findings should also know.
    gate : int
        The release gate, as an exit status: 0 if it passed or was not asked for, 3 if it failed, and 4
        if the data cannot tell.
    synthetic : bool
        Whether the data describes no real people.
    """

    folder: Path | None
    tables: dict[str, pd.DataFrame] = field(repr=False)
    findings: list[str]
    notes: list[str]
    gate: Gate
    synthetic: bool

    @property
    def performance(self) -> pd.DataFrame:
        return self.tables["performance"]

    @property
    def groups(self) -> pd.DataFrame:
        return self.tables["groups"]

    @property
    def differentials(self) -> pd.DataFrame:
        return self.tables["differentials"]

    def summary(self) -> str:
        """The main rates and the findings, for a terminal."""
        table = self.performance.filter(list(HEADINGS)).rename(columns=HEADINGS)
        paragraphs = [SYNTHETIC] if self.synthetic else []
        paragraphs.append(table.to_string(index=False, float_format="{:.3%}".format, na_rep="undefined"))
        paragraphs += [
            textwrap.fill(text, TERMINAL_WIDTH, break_on_hyphens=False)
            for text in (*self.findings, *self.notes)
        ]
        if self.folder is not None:
            paragraphs.append(f"Report: {self.folder / 'report.html'}")
        return printable("\n\n".join(paragraphs))

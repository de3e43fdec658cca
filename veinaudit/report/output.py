"""What every output shares: its context, and text that stays text in each format."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from veinaudit.outcomes import Note

FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.]*$)|[\t\r]")
LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`-"},  # these act on a preceding \\, or form ligatures
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}", '"': "''"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "≤": r"$\leq$", "≥": r"$\geq$"},
    **{"×": r"$\times$", "–": "--", "—": "---", "\u2019": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}"},
    **{
        "ł": r"\l{}",
        "Ł": r"\L{}",
        "æ": r"\ae{}",
        "Æ": r"\AE{}",
        "\N{TILDE OPERATOR}": r"$\sim$",
        "†": r"$\dagger$",
    },
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


@dataclass(frozen=True)
class Context:
    """What the scores alone do not say. All of it is published."""

    dataset: str = "scores"
    synthetic: bool = False
    protocol: str = ""
    pipeline: str = ""
    notes: list[Note] = field(default_factory=list)
    extra_tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by title
    plusvein: bool = False  # the paper's own data set, PLUSVein-FV3

    @property
    def description(self) -> str:
        parts = (("Data", self.dataset), ("Protocol", self.protocol), ("Pipeline", self.pipeline))
        return " ".join(f"{name}: {value}." for name, value in parts if value)


def write_table(frame: pd.DataFrame, path: Path, synthetic: bool = False) -> None:
    """CSV in which no cell can run as a spreadsheet formula: such text gets a leading apostrophe."""

    def safe(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    frame = frame.assign(data="synthetic") if synthetic else frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        if changes := {cell: safe(cell) for cell in frame[name].dropna().unique() if safe(cell) is not cell}:
            frame[name] = frame[name].astype(object).replace(changes)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame.rename(columns=safe).to_csv(path, index=False)


def one_line(text: object) -> str:
    return "".join(c if c.isprintable() else " " for c in str(text))


def latex(text: object) -> str:
    """Safe for pdflatex with no packages. A letter that its fonts lack is written as its code point."""

    def letter(c: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", c))
        if c in LATEX or c.isascii():
            return LATEX.get(c, c)
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
            return f"\\{ACCENTS[marks[0]]}{{{base}}}"
        return f"{{[}}U+{ord(c):04X}{{]}}"

    return "".join(map(letter, unicodedata.normalize("NFC", one_line(text))))


def markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", one_line(text))

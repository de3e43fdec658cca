"""A table of text, as Markdown and as LaTeX."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import Template
from typing import NamedTuple

from veinaudit.report.escaping import latex, markdown

LATEX_TABLE = Template(r"""% Needs \usepackage{booktabs}
\begin{table}[htbp]\centering
\caption{$caption $note}\label{tab:$name}
\smallskip\scriptsize\setlength{\tabcolsep}{4pt}
\begin{tabular}{$alignment}
\toprule
$header
\midrule
$body
\bottomrule
\end{tabular}
\end{table}
""")
LATEX_DOCUMENT = Template(r"""% $comment
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
\begin{document}
$inputs
\end{document}
""")


class Cell(NamedTuple):
    text: str
    below: str | None = None  # a second line, such as an interval; LaTeX keeps room for an empty one


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[Cell]
    rows: list[list[Cell]]
    text_columns: int  # these come first, and are set flush left

    @property
    def number_columns(self) -> int:
        return len(self.header) - self.text_columns

    def markdown(self, note: str) -> str:
        header = _markdown_row(self.header)
        alignment = "|" + "---|" * self.text_columns + "--:|" * self.number_columns
        body = map(_markdown_row, self.rows)
        return "\n".join([markdown(self.caption), "", header, alignment, *body, "", markdown(note), ""])

    def latex(self, note: str, name: str) -> str:
        return LATEX_TABLE.substitute(
            caption=latex(self.caption),
            note=latex(note),
            name=name,
            alignment="l" * self.text_columns + "r" * self.number_columns,
            header=_latex_row(self.header),
            body="\n\\addlinespace[2pt]\n".join(map(_latex_row, self.rows)),
        )


def latex_document(names: Iterable[str], comment: str) -> str:
    """A document that includes the named tables' files."""
    inputs = "\n".join(rf"\input{{{name}}}" for name in names)
    return LATEX_DOCUMENT.substitute(comment=comment, inputs=inputs)


def _markdown_row(cells: list[Cell]) -> str:
    return "| " + " | ".join(map(_markdown_cell, cells)) + " |"


def _markdown_cell(cell: Cell) -> str:
    """Markdown has no second line, so that follows a comma, or stands in its own brackets."""
    joined = ", ".join(markdown(line) for line in cell if line)
    return joined.replace(", (", " (")


def _latex_row(cells: list[Cell]) -> str:
    row = _latex_line(cell.text for cell in cells)
    if any(cell.below is not None for cell in cells):
        row += "\n" + _latex_line(cell.below or "" for cell in cells)
    return row


def _latex_line(texts: Iterable[str]) -> str:
    return " & ".join(map(latex, texts)) + r" \\"

"""Figures laid out by hand, since matplotlib's layout engines draw everything twice."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veinaudit.report.output import one_line

# Okabe and Ito's colour-blind-safe palette. Line styles and markers tell series apart in grey too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#777777")
LINES = ("-", "--", "-.", ":") * 2
MARKERS = "osD^vP<>"
KINDS = {"genuine": "#E69F00", "impostor": "#5D3A9B"}
STYLE = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "text.parse_math": False,  # users' labels may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "veinaudit",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def short(text: object, width: int = 26) -> str:
    """Cut in the middle, where long labels differ least."""
    label = one_line(text)
    return label if len(label) <= width else f"{label[: width // 2]}…{label[1 - width // 2 :]}"


def panels(
    count: int,
    columns: int,
    height: float,
    *,
    width: float = 10,
    left: float = 0.75,
    gaps: tuple[float, float] = (0.25, 0.6),
    top: float = 0.3,
    bottom: float = 0.5,
) -> tuple[Figure, list[Axes]]:
    """Panels of `height` in rows of `columns`. All lengths are inches, and `gaps` is (across, down)."""
    rows, bottom = -(-count // columns), bottom + 0.3  # room for the footnote
    total = top + bottom + rows * height + (rows - 1) * gaps[1]
    across = (width - left - 0.25 - (columns - 1) * gaps[0]) / columns
    figure = Figure(figsize=(width, total))
    axes = []
    for row, column in (divmod(i, columns) for i in range(count)):
        x, y = left + column * (across + gaps[0]), total - top - height - row * (height + gaps[1])
        ax = figure.add_axes((x / width, y / total, across / width, height / total))
        # Fixed places spare matplotlib from measuring every tick label.
        ax.xaxis.set_label_coords(0.5, -0.3 / height)
        ax.yaxis.set_label_coords(-0.52 / across, 0.5)
        axes.append(ax)
    return figure, axes


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    figure.legend(
        handles, labels, loc="upper center", ncols=len(labels), borderaxespad=0.1, columnspacing=1.4
    )


def save(figure: Figure, stem: Path, formats: Sequence[str], footnote: str, dpi: int) -> None:
    lines = textwrap.fill(one_line(footnote), int(figure.get_figwidth() * 20))
    figure.text(0.008, 0.04 / figure.get_figheight(), lines, size=6.5, color="#555555", va="bottom")
    stem.parent.mkdir(parents=True, exist_ok=True)
    options: dict[str, dict[str, Any]] = {
        "png": {"metadata": {"Software": None, "Description": footnote}, "pil_kwargs": {"compress_level": 2}},
        "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
        "pdf": {"metadata": {"CreationDate": None, "Subject": footnote}},
    }
    for ending in formats:
        figure.savefig(f"{stem}.{ending}", dpi=dpi, **options[ending])

"""Figures laid out by hand, since matplotlib's layout engines draw everything twice."""

import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veinaudit.report.escaping import one_line

# Okabe and Ito's colour-blind-safe palette. Line styles and markers tell series apart in grey too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9", "#777777")
LINES = ("-", "--", "-.", ":") * 2
MARKERS = "osD^vP<>"
KIND_COLOURS = {"genuine": "#E69F00", "impostor": "#5D3A9B"}

# Lengths are in inches.
FULL_WIDTH = 10.0
SINGLE_WIDTH = 5.5  # of a figure with one column of panels
RIGHT_MARGIN = 0.25
FOOTNOTE_HEIGHT = 0.3
FOOTNOTE_LETTERS_PER_INCH = 20
XLABEL_OFFSET = 0.3
YLABEL_OFFSET = 0.52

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


def panels(
    count: int,
    columns: int,
    height: float,
    *,
    width: float = FULL_WIDTH,
    left: float = 0.75,
    top: float = 0.3,
    bottom: float = 0.5,
    column_gap: float = 0.25,
    row_gap: float = 0.6,
) -> tuple[Figure, list[Axes]]:
    """A figure of `width`, and its panels of `height` in rows of `columns`. All lengths are inches."""
    rows = math.ceil(count / columns)
    bottom += FOOTNOTE_HEIGHT
    figure_height = top + bottom + rows * height + (rows - 1) * row_gap
    panel_width = (width - left - RIGHT_MARGIN - (columns - 1) * column_gap) / columns
    figure = Figure(figsize=(width, figure_height))
    for place in range(count):
        row, column = divmod(place, columns)
        x = left + column * (panel_width + column_gap)
        y = figure_height - top - height - row * (height + row_gap)
        ax = figure.add_axes((x / width, y / figure_height, panel_width / width, height / figure_height))
        # Fixed places spare matplotlib from measuring every tick label.
        ax.xaxis.set_label_coords(0.5, -XLABEL_OFFSET / height)
        ax.yaxis.set_label_coords(-YLABEL_OFFSET / panel_width, 0.5)
    return figure, figure.axes


def width_for(columns: int) -> float:
    return FULL_WIDTH if columns > 1 else SINGLE_WIDTH


def legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """One row along the top of the figure."""
    figure.legend(
        handles, labels, loc="upper center", ncols=len(labels), borderaxespad=0.1, columnspacing=1.4
    )


def save(figure: Figure, stem: Path, formats: Sequence[str], footnote: str, dpi: int) -> None:
    """Add the footnote, and write a file in each format."""
    letters = int(figure.get_figwidth() * FOOTNOTE_LETTERS_PER_INCH)
    lines = textwrap.fill(one_line(footnote), letters)
    figure.text(0.008, 0.04 / figure.get_figheight(), lines, size=6.5, color="#555555", va="bottom")
    # Without dates, the same audit gives the same bytes.
    options: dict[str, dict[str, Any]] = {
        "png": {"metadata": {"Software": None, "Description": footnote}, "pil_kwargs": {"compress_level": 2}},
        "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
        "pdf": {"metadata": {"CreationDate": None, "Subject": footnote}},
    }
    stem.parent.mkdir(parents=True, exist_ok=True)
    for ending in formats:
        figure.savefig(f"{stem}.{ending}", dpi=dpi, **options[ending])

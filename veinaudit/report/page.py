"""report.html, with the tables and figures beside it."""

import base64
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import number, percent, point_name
from veinaudit.outcomes import SYNTHETIC, Topic, texts
from veinaudit.report import canvas
from veinaudit.report.context import Context
from veinaudit.report.figures import FIGURES
from veinaudit.report.figures.facets import MAX_ATTRIBUTES, MAX_GROUPS, MAX_METHODS
from veinaudit.report.views import plain_view, view
from veinaudit.spreadsheets import write_table

PNG_DPI = 130
PAGE_DPI = 110  # so that the widest figure fills the page's 1,100 pixels


class Image(NamedTuple):
    """An SVG file to embed, so that the page can be passed on alone."""

    base64: str
    width: int  # in pixels


def write(audit: Audit, out: Path, context: Context) -> None:
    for name, table in _tables_by_file_name(audit, context).items():
        write_table(table, out / "tables" / f"{name}.csv", context.synthetic)
    with canvas.style():
        images = _write_figures(audit, out / "figures", context)
    page = _render(audit, context, images)
    (out / "report.html").write_text(page, encoding="utf-8")


def _tables_by_file_name(audit: Audit, context: Context) -> dict[str, pd.DataFrame]:
    tables = dict(audit.tables)
    for title, table in context.extra_tables.items():
        name = re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_") or "table"
        while name in tables:
            name += "_more"
        tables[name] = table
    return tables


def _write_figures(audit: Audit, folder: Path, context: Context) -> dict[str, Image]:
    footnote = context.mark_synthetic(context.description)
    images = {}
    for name, draw in FIGURES.items():
        figure = draw(audit)
        if figure is None:
            continue
        canvas.save(figure, folder / name, ("svg", "png"), footnote, PNG_DPI)
        svg = (folder / f"{name}.svg").read_bytes()
        width = round(PAGE_DPI * figure.get_figwidth())
        images[name] = Image(base64.b64encode(svg).decode(), width)
    return images


def _render(audit: Audit, context: Context, images: dict[str, Image]) -> str:
    environment = Environment(
        loader=PackageLoader("veinaudit.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        audit=audit,
        tables=audit.tables,
        settings=audit.settings,
        point=audit.settings.main_point,
        context=context,
        reading=texts(note for note in context.notes if note.topic is Topic.READING),
        notes=texts(note for note in [*context.notes, *audit.notes] if note.topic is not Topic.READING),
        people=audit.tables["cohort"].subjects.fillna(0).iloc[0],
        images=images,
        synthetic=SYNTHETIC,
        max_methods=MAX_METHODS,
        max_attributes=MAX_ATTRIBUTES,
        max_groups=MAX_GROUPS,
        view=view,
        plain_view=plain_view,
        percent=percent,
        number=number,
        point_name=point_name,
    )

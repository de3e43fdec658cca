"""report.html, with the tables and figures beside it."""

import base64
import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from veinaudit.evaluation.audit import Audit
from veinaudit.evaluation.prose.wording import number, percent, point_name, select
from veinaudit.outcomes import SYNTHETIC, texts
from veinaudit.report import canvas
from veinaudit.report.figures import ATTRIBUTES, FIGURES, GROUPS, METHODS
from veinaudit.report.output import Context, write_table

MAX_ROWS = 300
CODES = ("metric", "criterion", "basis", "index")  # columns of our own identifiers, not of users' text
NAMES = {name: name.upper() for name in ("fmr", "fnmr", "ppv", "npv", "fpir", "fnir", "garbe")}


def _cell(value: Any, rate: bool, digits: int = 3) -> str:
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    if pd.api.types.is_float(value):
        return percent(value, digits) if rate else number(value, digits)
    return str(value)


def view(table: pd.DataFrame, columns: dict[str, str] | None = None, **wanted: object) -> dict[str, Any]:
    """Rows for the template. `columns` maps names to headers, and a header that ends in % marks a rate.

    A cell is its text and, where the table has limits for it, its interval.
    """
    rows = select(table, **wanted)
    shown, cells = rows.head(MAX_ROWS), []
    headers = {name: str(name).replace("_", " ") for name in table} if columns is None else columns
    headers = {name: header for name, header in headers.items() if name in table}
    for name, header in headers.items():
        rate = columns is not None and header.endswith("%")
        digits = 6 if "threshold" in str(name) else 3
        shown_texts = [_cell(value, rate, digits) for value in shown[name].tolist()]
        if columns is not None and name in CODES:
            shown_texts = [" ".join(NAMES.get(w, w) for w in text.split("_")) for text in shown_texts]
        stem = f"{name}_" if f"{name}_low" in table else "" if name in ("value", "ratio") else None
        limits = [""] * len(shown_texts)
        if columns is not None and stem is not None and f"{stem}low" in table:
            ends = zip(shown[f"{stem}low"], shown[f"{stem}high"], strict=True)
            limits = ["" if pd.isna(a) else f"{_cell(a, rate, 2)} to {_cell(b, rate, 2)}" for a, b in ends]
        numeric = pd.api.types.is_numeric_dtype(table[name])
        cells.append([(text, interval, numeric) for text, interval in zip(shown_texts, limits, strict=True)])
    return {
        "headers": [
            (h.removesuffix("%") if columns else h, pd.api.types.is_numeric_dtype(table[n]))
            for n, h in headers.items()
        ],
        "rows": list(zip(*cells, strict=True)),
        "left_out": len(rows) - len(shown),
    }


def write(audit: Audit, out: Path, context: Context) -> None:
    tables = dict(audit.tables)
    for title, table in context.extra_tables.items():
        name = re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_") or "table"
        while name in tables:
            name += "_more"
        tables[name] = table
    for name, table in tables.items():
        write_table(table, out / "tables" / f"{name}.csv", context.synthetic)

    images = {}
    with canvas.style():
        for name, draw in FIGURES.items():
            if figure := draw(audit):
                stem = out / "figures" / name
                canvas.save(
                    figure,
                    stem,
                    ("svg", "png"),
                    f"{SYNTHETIC} " * context.synthetic + context.description,
                    130,
                )
                encoded = base64.b64encode(stem.with_suffix(".svg").read_bytes()).decode()
                images[name] = {"data": encoded, "width": round(110 * figure.get_figwidth())}

    environment = Environment(
        loader=PackageLoader("veinaudit.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("report.html.jinja").render(
        audit=audit,
        tables=audit.tables,
        settings=audit.settings,
        point=audit.settings.main_point,
        context=context,
        notes=texts([*context.notes, *audit.notes]),
        images=images,
        synthetic=SYNTHETIC,
        most={"methods": METHODS, "attributes": ATTRIBUTES, "groups": GROUPS},
        view=view,
        percent=percent,
        number=number,
        point_name=point_name,
    )
    (out / "report.html").write_text(page, encoding="utf-8")

"""The files under paper/. Each may be pasted into a paper on its own, so each says where it came from."""

from pathlib import Path

import pandas as pd

from veinaudit.evaluation.audit import Audit
from veinaudit.outcomes import texts
from veinaudit.replication.figures import FIGURES
from veinaudit.replication.printed import printed_tables
from veinaudit.replication.typeset import latex_document
from veinaudit.report import Context, canvas, write_table

OTHER_DATA = "This is the analysis of Valdivia et al. on other data, not their numbers."
OTHER_SETTINGS = "The paper's data set, but not its toolkit's settings, which could not be obtained."
PRINT_DPI = 300


def write(replication: Audit, folder: Path, context: Context) -> None:
    status = context.mark_synthetic(OTHER_SETTINGS if context.plusvein else OTHER_DATA)
    _write_tables(replication, folder, context, status)
    footnote = f"{context.description} {status}"
    with canvas.style():
        for name, draw in FIGURES.items():
            canvas.save(draw(replication), folder / name, ("pdf", "png"), footnote, PRINT_DPI)


def _write_tables(replication: Audit, folder: Path, context: Context, status: str) -> None:
    note = " ".join([status, *_cautions(replication, context)])
    printed = printed_tables(replication)
    for name in (*printed, "claims"):
        numbers = replication.tables[name].assign(
            dataset=context.dataset, protocol=context.protocol, pipeline=context.pipeline, note=note
        )
        write_table(numbers, folder / f"{name}.csv", context.synthetic)
    footnote = f"{context.description} {note}"
    for name, table in printed.items():
        (folder / f"{name}.md").write_text(table.markdown(footnote), encoding="utf-8")
        (folder / f"{name}.tex").write_text(table.latex(footnote, name), encoding="utf-8")
    (folder / "tables.tex").write_text(latex_document(printed, status), encoding="utf-8")


def _cautions(replication: Audit, context: Context) -> list[str]:
    cautions = texts([*replication.notes, *context.notes])
    failed = replication.tables["table1"].failed_images.max()
    if pd.notna(failed) and failed > 0:
        cautions.insert(0, f"Images that failed, and are in no rate: up to {failed}.")
    return cautions

"""The last step of every command that audits: from trials to a result, in a folder or in memory."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from veinaudit.comparisons.scores.accounts import Account, describe_accounts
from veinaudit.comparisons.trials import Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.audit import Audit, evaluate
from veinaudit.outcomes import Topic, texts
from veinaudit.replication import write_paper
from veinaudit.replication.analysis import replicate
from veinaudit.report import Context, write_report, write_table
from veinaudit.runs.folder import FULL_TABLES, Draft, KeptRun, as_stored
from veinaudit.runs.record import Record
from veinaudit.runs.result import Result
from veinaudit.runs.staging import PRIVATE
from veinaudit.runs.workers import Workers

NOT_WRITTEN = f"This audit wrote no files. Those named under {PRIVATE}/ exist only in an output folder."


@dataclass(frozen=True)
class Study:
    """Scores that are ready to be audited, and where they came from."""

    trials: dict[str, Trials]
    people: pd.DataFrame | None
    settings: AuditSettings
    context: Context
    # For the record.
    recorded_settings: dict[str, Any]
    input_digest: str
    job: str | None = None
    score_format: dict[str, Any] | None = None
    accounts: dict[str, Account] = field(default_factory=dict)  # of a score file's rows, by method
    # Only scores of our own have these.
    paths: np.ndarray | None = None  # by sample
    published_rates: pd.DataFrame | None = None  # EERs in the literature, by method
    kept: KeptRun | None = None  # if the folder is to keep the scores


def audit_in_memory(study: Study, workers: Workers) -> Result:
    """The result that `audit_and_publish` would give, with nothing written or drawn."""
    audit, context = _audit(study, workers)
    notes = _notes(audit, context)
    if any(f"{PRIVATE}/" in sentence for sentence in [*audit.findings, *notes]):
        notes.append(NOT_WRITTEN)
    tables = {name: as_stored(table) for name, table in _tables(audit, context).items()}
    return Result(None, tables, audit.findings, notes, audit.gate, context.synthetic)


def audit_and_publish(study: Study, draft: Draft, workers: Workers, paper_tables: bool = False) -> Result:
    """Audit a study, write its report and tables, and replace the folder's last result with them."""
    with draft.timed("audit"):
        audit, context = _audit(study, workers)
    writers = []
    if paper_tables:
        with draft.timed("paper"):
            replication = replicate(study.trials, study.people, study.settings, workers.jobs, audit.published)
        _write_full_tables(replication, "paper/", draft, context)
        writers.append(partial(write_paper, replication, draft.path, context))
        on_the_paper = [note for note in replication.notes if note.topic is Topic.PAPER]
        context = replace(context, notes=[*context.notes, *on_the_paper])
    writers.append(partial(write_report, audit, draft.path, context))
    with draft.timed("report"):
        workers.side_by_side(*writers)
    _write_private_tables(study, audit, draft)
    _write_full_tables(audit, "", draft, context)

    tables = _tables(audit, context)
    record = Record(
        input_digest=study.input_digest,
        job=study.job,
        score_format=study.score_format,
        synthetic=context.synthetic,
        settings=study.recorded_settings,
        tables=list(tables),
        findings=audit.findings,
        notes=_notes(audit, context),
        gate=audit.gate,
    )
    return draft.publish(record, tables, study.kept)


def _audit(study: Study, workers: Workers) -> tuple[Audit, Context]:
    """The audit, and the study's context with what only the audit can add to it."""
    workers.say("Auditing")
    audit = evaluate(study.trials, study.people, study.settings, workers.jobs)
    context = _with_published_rates(study, audit)
    counted = describe_accounts(study.accounts, audit.tables["performance"])
    return audit, replace(context, notes=[*context.notes, *counted])


def _tables(audit: Audit, context: Context) -> dict[str, pd.DataFrame]:
    extra = {title.lower().replace(" ", "_"): table for title, table in context.extra_tables.items()}
    return audit.tables | extra


def _notes(audit: Audit, context: Context) -> list[str]:
    return texts([*context.notes, *audit.notes])


def _with_published_rates(study: Study, audit: Audit) -> Context:
    """The report's context, with our EERs beside any that were published for this data."""
    context = study.context
    if study.published_rates is None or study.published_rates.empty:
        return context
    ours = audit.tables["performance"].filter(regex="^(method|(development_)?eer(_low|_high)?)$")
    beside = ours.merge(study.published_rates, on="method")
    return replace(context, extra_tables=context.extra_tables | {"Published error rates": beside})


def _write_private_tables(study: Study, audit: Audit, draft: Draft) -> None:
    tables = dict(audit.private)
    if study.paths is not None:
        tables = {name: _with_paths(table, study.paths) for name, table in tables.items()}
    if study.kept:
        samples, people = study.kept.samples, study.kept.people
        samples = samples.join(people.drop(columns=samples.columns, errors="ignore"), on="subject")
        tables["samples"] = samples.join(
            study.kept.sample_columns.drop(columns=samples.columns, errors="ignore")
        )
    for name, table in tables.items():
        write_table(table, draft.file(f"private/{name}.csv"), study.context.synthetic)


def _write_full_tables(audit: Audit, prefix: str, draft: Draft, context: Context) -> None:
    if audit.full is not audit.tables:
        for name, table in audit.full.items():
            write_table(table, draft.file(f"{FULL_TABLES}/{prefix}{name}.csv"), context.synthetic)


def _with_paths(table: pd.DataFrame, paths: np.ndarray) -> pd.DataFrame:
    """With a column of paths for each column of row numbers."""
    numbered = [name for name in table if name.endswith("row")]
    return table.assign(**{name.replace("row", "path"): paths[table[name]] for name in numbered})

"""The findings: the gate, accuracy, gaps between groups, the images, the criteria, and who is scarce."""

from collections.abc import Iterator

import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.cohort import CROSS
from veinaudit.evaluation.prose.accuracy import accuracy_findings
from veinaudit.evaluation.prose.captures import capture_findings
from veinaudit.evaluation.prose.conflict import conflict_findings
from veinaudit.evaluation.prose.gaps import gap_findings
from veinaudit.evaluation.prose.wording import listing, number, select
from veinaudit.outcomes import Gate

MOST_SMALL_GROUPS = 5


def findings(
    tables: dict[str, pd.DataFrame],
    settings: AuditSettings,
    gate: Gate,
    turned: int = 0,
    full: dict[str, pd.DataFrame] | None = None,
) -> list[str]:
    """A few plain sentences on the main operating point, the most important first.

    The gate goes by the `full` tables, from before any pooling. Their alarms are named, with no figure.
    """
    full = full or tables
    point = settings.main_point
    sentences = []
    if settings.max_ratio is not None:
        sentences.append(_gate(full["gate"], gate, settings.max_ratio))
    sentences += accuracy_findings(tables, point)
    shown, unpooled = (select(each["differentials"], operating_point=point) for each in (tables, full))
    hidden = unpooled.attribute[unpooled.alarm & ~unpooled.attribute.isin(shown.attribute[shown.alarm])]
    if len(hidden):
        sentences.append(
            f"Error rates differ by {listing(hidden)} (an alarm), but pooling hides it in the public tables. "
            "See private/full_tables/differentials.csv."
        )
    if len(shown) or not unpooled.p_adjusted.notna().any():
        sentences += gap_findings(tables, settings, hidden=set(hidden))
    elif hidden.empty:
        sentences.append("Groups were compared with no alarm, but only private/full_tables can show them.")
    sentences += capture_findings(tables, turned)
    if "impossibility" in tables:
        sentences += conflict_findings(tables, point)
    sentences += _small_groups(tables["cohort"])
    return sentences


def _gate(parts: pd.DataFrame, gate: Gate, max_ratio: float) -> str:
    beyond = f"more than {number(max_ratio)} times another's"
    if gate is Gate.FAILED:
        over = select(parts, outcome="over the limit")
        where = listing(over.metric.str.upper() + " by " + over.attribute)
        return f"Release gate failed: a group's error rate is shown to be {beyond} ({where})."
    if gate is Gate.PASSED:
        return f"Release gate passed: no group's error rate is {beyond}."
    unsettled = len(select(parts, outcome="cannot tell"))
    if parts.empty:
        why = "there are no two groups to compare"
    elif unsettled:
        why = f"{unsettled} of {len(parts)} comparisons are too uncertain"
    else:
        why = "there are groups too small to compare"
    return f"Release gate undecided: the data cannot tell whether a group's error rate is {beyond} ({why})."


def _small_groups(cohort: pd.DataFrame) -> Iterator[str]:
    small = cohort[cohort.under_10_percent & ~cohort.attribute.str.contains(CROSS)]
    if len(small):
        names = listing((f"'{row.group}' ({row.subjects})" for row in small.itertuples()), MOST_SMALL_GROUPS)
        yield f"Some groups hold under 10% of the people, so less is known about them: {names}."

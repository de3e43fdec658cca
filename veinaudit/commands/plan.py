"""The size of a study, from a pilot's results."""

from pathlib import Path

import pandas as pd

from veinaudit.commands.audit import audit
from veinaudit.config.settings import resolve
from veinaudit.errors import InputError
from veinaudit.evaluation.inference.power import POWER
from veinaudit.evaluation.tables.plan import PILOT_COLUMNS, plan_study
from veinaudit.report import write_table
from veinaudit.runs.folder import RunFolder

RATIO = 1.5


def plan(
    pilot: Path | str,
    out: Path | str | None = None,
    *,
    ratio: float = RATIO,
    power: float = POWER,
    quiet: bool = False,
) -> pd.DataFrame:
    """How many people each group needs, for an audit like the pilot's to raise an alarm about a gap.

    Parameters
    ----------
    pilot : path
        A finished run or audit. The plan is for its findings' operating point.
    out : path, optional
        Another folder, which gets `tables/plan.csv`.
    ratio : float
        One group's error rate over another's. A ratio and its inverse are the same gap.
    power : float
        The chance of the alarm, from 0.5 to under 1.
    quiet : bool
        Whether to hide the progress, where a run of an earlier release has to be audited again.

    Returns
    -------
    DataFrame
        A row for each method, attribute and error rate. `people_per_group` is empty where the pilot has no
        such error, where `ratio` would take the rate above 1, or where ten million are too few.
    """
    if not 0 < ratio < float("inf") or ratio == 1:
        raise InputError(f"The ratio must be above 0 and other than 1, such as {RATIO}, not {ratio}.")
    if not 0.5 <= power < 1:
        raise InputError(f"The power must be from 0.5 to under 1, such as {POWER}, not {power}.")
    if out is not None and RunFolder(out).is_finished:
        raise InputError(f"{out} holds results, which a plan would replace. Choose another folder.")
    if not isinstance(pilot, Path | str) or not Path(pilot).is_dir():
        raise InputError("The pilot must be the folder of a finished run or audit.")
    folder = RunFolder(pilot)
    result = folder.result()
    if not set(PILOT_COLUMNS) <= set(result.groups):
        if not folder.holds_scores:
            raise InputError(f"{pilot} was audited by an earlier release. Audit its scores again first.")
        result = audit(pilot, quiet=quiet)
    point = resolve(None, {}, base=folder.record().settings).main_point
    table = plan_study(result.groups, point, max(ratio, 1 / ratio), power)
    if out is not None:
        with RunFolder(out).claim() as draft:
            write_table(table, draft.file("tables/plan.csv"), result.synthetic)
            draft.staging.add()
    return table

"""The audit's results in plain sentences. Each is read off the tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.cohort import CROSS, MIN_PEOPLE
from veinaudit.evaluation.prose.wording import listing, number, percent, point_name, select, span

HARM = {"fmr": ("wrongly accepted", "impostor"), "fnmr": ("wrongly rejected", "genuine")}
THREE = ("equalised_odds", "statistical_parity", "predictive_parity")
MOST = 6  # sentences about single attributes; the tables hold the rest


def _accuracy(tables: dict[str, pd.DataFrame], point: str) -> str:
    rows = tables["operating_points"]
    rows = rows[(rows.operating_point == point) & (rows.split != "development")].sort_values("hter")
    best, worst = rows.iloc[0], rows.iloc[-1]
    who = f"the most accurate method, {best.method}," if len(rows) > 1 else "the matcher"
    text = (
        f"At {point_name(point)}, {who} wrongly rejects {span(best.fnmr, best.fnmr_low, best.fnmr_high)} of "
        f"genuine pairs and wrongly accepts {span(best.fmr, best.fmr_low, best.fmr_high)} of impostor pairs."
    )
    if len(rows) > 1:
        text += f" The least accurate, {worst.method}, wrongly rejects {percent(worst.fnmr)}."
    if not rows.resolved.all():
        text += " There are too few pairs to resolve that target, so the threshold allows no such error."
    return text


def _gap(row: pd.Series, methods: int, with_ratio: bool = True) -> str:
    """One comparison, with the worse-off group first."""
    names, values, limits = (
        [row.group, row.versus],
        [row.value, row.versus_value],
        [row.ratio, row.low, row.high],
    )
    verb, kind = HARM[row.metric]
    if row.ratio < 1:
        with np.errstate(divide="ignore"):
            names, values, limits = (
                names[::-1],
                values[::-1],
                list(1 / np.array([row.ratio, row.high, row.low])),
            )
    text = (
        f"with {row.method}, "
        * (methods > 1)
        + f"the group '{names[0]}' is {verb} in {percent(values[0])} of its "
        f"{kind} pairs and '{names[1]}' in {percent(values[1])}"
    )
    if with_ratio and np.isfinite(limits[0]):
        text += f", a ratio of {span(limits[0], limits[1], limits[2], rate=False)}"
    return text


def _attribute(name: str, rows: pd.DataFrame, band: tuple[float, float]) -> str:
    band_text, methods = f"{number(band[0])} to {number(band[1])}", rows.method.nunique()
    if len(alarms := rows[rows.alarm]):
        shown = alarms.assign(size=np.fmax(alarms.low, 1 / alarms.high), open=alarms.verdict != "disparate")
        shown = shown.sort_values(["open", "size", "p_adjusted"], ascending=[True, False, True])
        row, *other = (clearest for _, clearest in shown.drop_duplicates("metric").iterrows())
        size = {
            "disparate": f"The gap is shown to lie outside the band of {band_text}.",
            "equivalent": f"The gap is real but small: it lies within the band of {band_text}.",
            "inconclusive": "The difference is real, but its size is inconclusive: "
            f"it may lie within the band of {band_text}.",
        }[row.verdict]
        among = f" for {listing(alarms.method)}" if methods > 1 else ""
        case = _gap(row, methods)
        also = "".join(f" The other error differs too: {_gap(r, methods, False)}." for r in other)
        return f"Error rates differ by {name}{among} (an alarm). The clearest case: {case}. {size}{also}"
    if (rows.verdict == "equivalent").all():
        return f"Error rates are equivalent across {name}: every ratio is shown to lie within {band_text}."
    needed = rows.people_needed.dropna()
    more = (
        f" Settling a typical comparison would take about {needed.quantile(0.5, 'lower'):,.0f} people."
        if len(needed)
        else ""
    )
    nearest = rows.sort_values("p_value").iloc[0]
    if nearest.p_adjusted < 0.5:  # worth a look with more data, though chance may explain it
        more = f" The nearest to an alarm: {_gap(nearest, methods)}.{more}"
    return f"No difference by {name} was detected, but nor are the groups shown to fare alike.{more}"


def conclusions(tables: dict[str, pd.DataFrame], settings: AuditSettings) -> list[str]:
    """A sentence for each row of the impossibility table."""
    criteria, gaps = (
        select(tables[name], operating_point=settings.main_point) for name in ("criteria", "gaps")
    )
    criteria = criteria[(criteria.basis == "observed") & criteria.criterion.isin(THREE)]
    held = criteria[criteria.by_ratio == "holds"].groupby(["method", "attribute"]).criterion.agg(list)
    acceptance = gaps[gaps.metric == "acceptance"].set_index(["method", "attribute"])
    sentences = []
    for row in tables["impossibility"].itertuples():
        key = (row.method, row.attribute)
        if np.isnan(row.absolute):
            text = "the matcher is an exception: at every threshold it is trivial or makes no false match"
        elif row.equal_base_rates:
            text = "the groups have equal base rates, so the three criteria need not conflict"
        else:
            text = "the three criteria conflict" if row.conflict else "the three criteria nearly agree"
        if not np.isnan(row.absolute):
            text += ". Even so, " if row.equal_base_rates else ": "
            text += (
                f"no working threshold brings all their gaps under {percent(row.relative, 2)}"
                if np.isfinite(row.relative)
                else "at every working threshold, some group has an error rate of 0 and another does not"
            )
            text += f" (under {number(100 * row.absolute, 2)} percentage points, as differences)"
        names = [name.replace("_", " ") for name in held.get(key, [])]
        text += f". At {settings.main_point}, {listing(names) or 'none of them'} "
        text += f"{'fall' if len(names) > 1 else 'falls'} within the band"
        gap = acceptance.loc[key]
        if np.isfinite(gap.ratio) and gap.ratio > 1 + settings.tolerance and gap.mainly:
            text += f", and the acceptance gap of {percent(gap.ratio - 1, 2)} is mainly due to {gap.mainly}"
        sentences.append(f"For {row.method} by {row.attribute}, {text}.")
    return sentences


def _conflict(tables: dict[str, pd.DataFrame], point: str) -> Iterator[str]:
    rows = tables["impossibility"]
    if len(clash := rows[rows.conflict & ~rows.attribute.str.contains(CROSS)]):
        forced = clash.groupby("attribute", sort=False).forced_gap.min()
        sizes = listing(f"{percent(gap, 2)} by {name}" for name, gap in forced.items())
        yield (
            "The three fairness criteria (equalised odds, statistical parity, predictive parity) conflict: "
            "no working threshold meets them all. Genuine pairs make up a different share of each group's "
            f"pairs, which alone forces a gap of {sizes}."
        )
    elif rows.equal_base_rates.all():
        yield "Every group has the same share of genuine pairs, so the fairness criteria need not conflict."
    gaps = select(tables["gaps"], operating_point=point, metric="acceptance")
    heads = (gaps.mainly == "head count").groupby(gaps.attribute).mean()
    if names := listing(name for name in clash.attribute if heads[name] > 0.5):
        most = "" if heads[clash.attribute].min() == 1 or rows.method.nunique() == 1 else "For most methods, "
        text = f"{most}the gap in the share of pairs accepted by {names} is mainly due to head count."
        yield text[0].upper() + text[1:]


def _gate(rows: pd.DataFrame, status: int, limit: float) -> str:
    times = f"{number(limit)} times"
    if status == 3:
        over = rows[rows.outcome == "over the limit"]
        where = listing(over.metric.str.upper() + " by " + over.attribute)
        return (
            f"Release gate failed: a group's error rate is shown to be more than {times} another's ({where})."
        )
    if status == 0:
        return f"Release gate passed: no group's error rate is more than {times} another's."
    unsettled = (rows.outcome == "cannot tell").sum()
    why = (
        f"{unsettled} of {len(rows)} comparisons are too uncertain"
        if unsettled
        else "there are groups too small to compare"
    )
    return (
        f"Release gate undecided: the data cannot tell whether a group's error rate is more than {times} "
        f"another's ({why if len(rows) else 'there are no two groups to compare'})."
    )


def findings(tables: dict[str, pd.DataFrame], settings: AuditSettings, gate: int) -> list[str]:
    point, table = settings.main_point, tables["differentials"]
    sentences = [] if settings.max_ratio is None else [_gate(tables["gate"], gate, settings.max_ratio)]
    sentences.append(_accuracy(tables, point))
    rows = table[(table.operating_point == point) & table.p_adjusted.notna()]
    attributes = sorted(rows.groupby("attribute", sort=False), key=lambda item: not item[1].alarm.any())
    alarms = set(rows.attribute[rows.alarm])
    for i, (name, part) in enumerate(attributes):
        if name in alarms and CROSS in name and alarms & set(name.split(CROSS)):
            sentences.append(f"Error rates also differ by {name}, which overlaps with the above.")
        elif name in alarms or (i < MOST and CROSS not in name):
            sentences.append(_attribute(name, part, settings.band))
    if rows.empty:
        sentences.append(
            f"No groups were compared: that takes two groups of at least {MIN_PEOPLE} people. "
            "These results say nothing about fairness."
        )
    if "impossibility" in tables:
        sentences += _conflict(tables, point)
    cohort = tables["cohort"]
    few = cohort[cohort.under_10_percent]
    if len(few := few[~few.attribute.str.contains(CROSS)]):
        names = listing((f"'{row.group}' ({row.subjects})" for row in few.itertuples()), 5)
        sentences.append(f"Some groups hold under 10% of the people, so less is known about them: {names}.")
    return sentences


def cautions(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    """What was left out of the rates, or casts doubt on them."""
    for row in tables["performance"].itertuples():
        if lost := row.unscored_genuine + row.unscored_impostor:
            yield (
                f"{row.method}: {lost:,} pairs have no score, {row.unscored_genuine:,} of them genuine. "
                "They are counted as failures, apart from the error rates."
            )
    points = tables["operating_points"]
    if len(unresolved := points[~points.resolved]):
        yield (
            f"There are too few pairs to resolve {listing(unresolved.operating_point)}: "
            "the threshold there is the one that allows no such error."
        )
    if "data_checks" in tables and (suspects := tables["data_checks"].suspect_pairs.max()):
        yield (
            f"Impostor pairs that score like two samples of one finger: up to {suspects:,} for one method. "
            "Check their labels (listed under private/), since one wrong label can ruin the low-FMR figures."
        )

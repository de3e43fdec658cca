"""For each attribute: who is served worst, how sure that is, and what lies behind it."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.headers import column_name
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.errors import count
from veinaudit.evaluation.cohort import CROSS, OVERALL, spellings
from veinaudit.evaluation.inference.power import POWER
from veinaudit.evaluation.prose.wording import listing, number, percent, select, span

HARM = {"fmr": ("wrongly accepted", "impostor"), "fnmr": ("wrongly rejected", "genuine")}
UNITS = {"person": ("person", "people"), "pair": ("pair of people", "pairs of people")}
ERRORS = {"fmr": "false matches", "fnmr": "false non-matches"}
MOST_ATTRIBUTES = 6  # that get a finding without an alarm; the tables hold the rest
MOST_CASES = 3  # of one kind, that are spelt out


def gap_findings(
    tables: dict[str, pd.DataFrame], settings: AuditSettings, hidden: Collection[str] = ()
) -> Iterator[str]:
    """A finding for each attribute, those with an alarm first. The `hidden` ones have been spoken of."""
    table = tables["differentials"].dropna(subset="p_adjusted")
    table = table[~table.attribute.isin(list(hidden))]
    main = select(table, operating_point=settings.main_point)
    if main.empty and not hidden:
        yield (
            f"No groups were compared: that takes two groups of at least {MIN_PEOPLE} people. "
            "These results say nothing about fairness."
        )
    alarmed = set(main.attribute[main.alarm])
    flagged = set(table.attribute[table.alarm]) | set(main.attribute[main.near_miss_alarm])
    attributes = sorted(main.attribute.unique(), key=lambda name: (name not in alarmed, name not in flagged))
    for place, attribute in enumerate(attributes):
        parts = set(attribute.split(CROSS)) if CROSS in attribute else set()
        if attribute in alarmed and parts & alarmed:
            yield f"Error rates also differ by {attribute}, which overlaps with the above."
        elif (
            attribute in alarmed
            or (attribute in flagged and not parts & flagged)
            or (place < MOST_ATTRIBUTES and not parts)
        ):
            yield from _attribute(tables, select(table, attribute=attribute), settings)
    yield from _not_adjusted(tables, settings)
    if "concentration" in tables:
        overall = select(tables["concentration"], attribute=OVERALL)
        yield from _concentration(overall, len(tables["performance"]) > 1)


def _not_adjusted(tables: dict[str, pd.DataFrame], settings: AuditSettings) -> Iterator[str]:
    done = set(map(column_name, tables["adjusted"].adjusted_for)) if "adjusted" in tables else set()
    if left := [name for name in settings.adjust_for if not done & set(spellings(name))]:
        yield f"Nothing was adjusted for {listing(left)}: that takes another attribute with two groups."


def _attribute(tables: dict[str, pd.DataFrame], rows: pd.DataFrame, settings: AuditSettings) -> Iterator[str]:
    """`rows` are its differentials, at every operating point."""
    point = str(settings.main_point)
    attribute = rows.attribute.iloc[0]
    several = len(tables["performance"]) > 1
    main = _worse_first(rows[rows.operating_point == point])
    others = _worse_first(rows[(rows.operating_point != point) & rows.alarm])
    band = f"{number(settings.band[0])} to {number(settings.band[1])}"
    sentences = list(_alarms(main, band, several) if main.alarm.any() else _no_alarm(main, band, several))
    sentences += _near_misses(select(rows, operating_point=point), main, several)
    sentences += _other_points(others, main, several)
    if not main.alarm.any() and not (main.verdict == "equivalent").all():
        sentences += _detectable(main)
    yield " ".join(sentences)
    if "adjusted" in tables:
        adjusted = select(tables["adjusted"], operating_point=point, attribute=attribute)
        yield from _adjusted(adjusted, main, settings.adjust_for, several)
    if "concentration" in tables:
        found = select(tables["concentration"], attribute=attribute)
        flagged = pd.concat([main.head(1), main[main.alarm | main.near_miss_alarm]])
        yield from _concentration(
            found.merge(flagged[["method", "group", "metric"]].drop_duplicates()), several
        )


def _turned(rows: pd.DataFrame, turn: pd.Series, ratio: str, low: str, high: str) -> pd.DataFrame:
    """With the two groups of the marked rows exchanged."""
    swapped = {"group": rows.versus, "versus": rows.group, ratio: 1 / rows[ratio]}
    swapped |= {low: 1 / rows[high], high: 1 / rows[low]}
    if "value" in rows:
        swapped |= {"value": rows.versus_value, "versus_value": rows.value}
    return rows.assign(**{name: rows[name].mask(turn, values) for name, values in swapped.items()})


def _worse_first(rows: pd.DataFrame) -> pd.DataFrame:
    """With the worse-served group as `group`, and the rows from the gap that is surest to be large."""
    rows = _turned(rows, rows.ratio < 1, "ratio", "low", "high")
    rows = rows.assign(disparate=rows.verdict == "disparate")
    return rows.sort_values(["alarm", "disparate", "low", "p_value"], ascending=[False, False, False, True])


def _gap(row: pd.Series, name_method: bool) -> str:
    harm, kind = HARM[row.metric]
    text = (
        f"'{row.group}' is {harm} in {percent(row.value)} of its {kind} pairs "
        f"and '{row.versus}' in {percent(row.versus_value)}"
    )
    if name_method:
        text = f"with {row.method}, {text}"
    if np.isfinite(row.ratio) or row.low > 1:
        text += f", a ratio of {_ratio(row.ratio, row.low, row.high)}"
    return text


def _ratio(value: float, low: float, high: float) -> str:
    return f"at least {number(low, 2)}" if np.isinf(value) else span(value, low, high, rate=False)


def _alarms(main: pd.DataFrame, band: str, several: bool) -> Iterator[str]:
    alarms = main[main.alarm]
    clearest, *other_error = (row for _, row in alarms.drop_duplicates("metric").iterrows())
    size = {
        "disparate": f"The gap is shown to lie outside the band of {band}.",
        "equivalent": f"The gap is real but small: it lies within the band of {band}.",
        "inconclusive": f"The difference is real, but may lie within the band of {band}.",
    }
    among = f" for {listing(alarms.sort_index().method)}" if several else ""
    yield f"Error rates differ by {clearest.attribute}{among} (an alarm)."
    yield f"The group most clearly served worse: {_gap(clearest, several)}."
    yield size[clearest.verdict]
    also = select(alarms, metric=clearest.metric).query("group != @clearest.group")
    if len(also):
        names = listing(f"'{group}'" for group in also.group)
        yield f"The same error is also shown to be commoner for {names} than for some other group."
    for row in other_error:
        yield f"The other error differs too: {_gap(row, several)}."
    yield from _equivalent(main, band)


def _no_alarm(main: pd.DataFrame, band: str, several: bool) -> Iterator[str]:
    attribute = main.attribute.iloc[0]
    if (main.verdict == "equivalent").all():
        yield f"Error rates are equivalent across {attribute}: every ratio is shown to lie within {band}."
        return
    yield f"By {attribute} there is no alarm at this threshold, but nor are the groups shown to fare alike."
    if len(unequal := main[main.ratio > 1]):
        yield f"The group that seems to be served worst: {_gap(unequal.iloc[0], several)}."
    yield from _equivalent(main, band)


def _equivalent(main: pd.DataFrame, band: str) -> Iterator[str]:
    for metric, rows in main.groupby("metric"):
        if (rows.verdict == "equivalent").all() and not rows.alarm.any():
            yield f"In {ERRORS[metric]} the groups are equivalent: every ratio is shown to lie within {band}."


def _unsaid(rows: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    """The first row for each group and error that has no alarm at the findings' point."""
    keys = ["group", "metric"]
    said = pd.MultiIndex.from_frame(main.loc[main.alarm, keys])
    return rows[~pd.MultiIndex.from_frame(rows[keys]).isin(said)].drop_duplicates(keys)


def _near_misses(rows: pd.DataFrame, main: pd.DataFrame, several: bool) -> Iterator[str]:
    rows = rows[rows.near_miss_alarm]
    rows = _turned(rows, rows.near_miss_ratio < 1, "near_miss_ratio", "near_miss_low", "near_miss_high")
    cases = []
    for _, row in _unsaid(rows.sort_values("near_miss_low", ascending=False), main).iterrows():
        harm, _ = HARM[row.metric]
        times = _ratio(row.near_miss_ratio, row.near_miss_low, row.near_miss_high)
        case = f"'{row.group}' comes close to being {harm} {times} times as often as '{row.versus}'"
        cases.append(f"with {row.method}, {case}" if several else case)
    if cases:
        yield f"Near misses differ (an alarm of their own): {_cases(cases)}."


def _other_points(others: pd.DataFrame, main: pd.DataFrame, several: bool) -> Iterator[str]:
    cases = []
    for _, row in _unsaid(others, main).iterrows():
        points = select(others, group=row.group, metric=row.metric).sort_index().operating_point
        case = f"at {row.operating_point}, {_gap(row, several)}"
        if also := listing(points[points != row.operating_point]):
            case += f", with an alarm at {also} too"
        cases.append(case)
    if cases:
        yield f"There are alarms at other operating points, each corrected on its own: {_cases(cases)}."


def _cases(cases: list[str]) -> str:
    more = [f"and {len(cases) - MOST_CASES} more"] if len(cases) > MOST_CASES else []
    return "; ".join(cases[:MOST_CASES] + more)


def _detectable(main: pd.DataFrame) -> Iterator[str]:
    """For the pair of groups, and the method, that could show the smallest ratio."""
    least = main.groupby("metric").detectable_ratio.min()
    parts = [f"{number(ratio, 2)} in {ERRORS[metric]}" for metric, ratio in least.dropna().items()]
    if not parts:
        yield "A study of this size is unlikely to detect even a large gap."
        return
    yield f"With {percent(POWER)} power, a study of this size detects at best a ratio of {listing(parts)}."


def _adjusted(
    adjusted: pd.DataFrame, main: pd.DataFrame, asked: Collection[str], several: bool
) -> Iterator[str]:
    """For the clearest gap, or else one that shows only once adjusted. Unasked, it takes an alarm."""
    keys = ["method", "metric", "group", "versus"]
    turned = _turned(adjusted, pd.Series(True, adjusted.index), "ratio", "low", "high")
    crude = main[[*keys, "ratio", "alarm"]].rename(columns={"ratio": "crude", "alarm": "crude_alarm"})
    joined = crude.dropna(subset="crude").merge(pd.concat([adjusted, turned]), on=keys)
    for column, rows in joined.groupby("adjusted_for", sort=False):
        unmasked = rows[rows.alarm & ~rows.crude_alarm]
        row = unmasked.iloc[0] if len(unmasked) and not rows.crude_alarm.any() else rows.iloc[0]
        if row.alarm or row.crude_alarm or asked:
            yield _explained(row, column, several)


def _explained(row: pd.Series, column: str, several: bool) -> str:
    gap = f"the ratio of {ERRORS[row.metric]} between '{row.group}' and '{row.versus}'"
    if several:
        gap += f" with {row.method}"
    if np.isnan(row.p_adjusted) or np.isnan(row.ratio):
        return f"The two groups have too little in common in {column} for {gap} to be adjusted for it."
    text = (
        f"Adjusted for {column}, {gap} is {_ratio(row.ratio, row.low, row.high)}, against "
        f"{number(row.crude)} unadjusted"
    )
    if row.alarm and row.ratio < 1:
        return f"{text}: where {column} is the same, the gap is the other way round (an alarm)."
    if row.alarm and row.crude_alarm:
        return f"{text}: {column} does not explain all of the gap."
    if row.alarm:
        return f"{text}: the groups differ where {column} is the same (an alarm)."
    if not row.crude_alarm:
        return f"{text}: neither is an alarm."
    if row.high >= row.crude:
        return f"{text}: the data cannot tell how much of the gap goes with {column}."
    return (
        f"{text}: at least part of the gap goes with {column}. That explains it and does not excuse it, "
        "since the group still meets more errors."
    )


def _concentration(rows: pd.DataFrame, several: bool) -> Iterator[str]:
    cases = []
    for _, row in rows.sort_values("their_errors", ascending=False, kind="stable").iterrows():
        case = f"{_few(row)}, without whom {_without(row)}"
        cases.append(f"with {row.method}, {case}" if several else case)
    if cases:
        yield (
            f"A few make most of the errors: {_cases(cases)}. Any rate falls without its worst cases, so "
            "check their labels (private/error_makers.csv) before setting them aside."
        )


def _few(row: pd.Series) -> str:
    who = count(row.units, *UNITS[row.unit])
    verb = "makes" if row.units == 1 else "make"
    text = f"{who} {verb} {row.their_errors:,} of the {row.errors:,} {ERRORS[row.metric]}"
    return text if row.attribute == OVERALL else f"{text} of '{row.group}'"


def _without(row: pd.Series) -> str:
    if np.isfinite(row.ratio):
        return f"its ratio to '{row.versus}' is {number(row.ratio_without)} and not {number(row.ratio)}"
    return f"the rate is {percent(row.value_without)} and not {percent(row.value)}"

"""Who is in the data: attributes, their groups, and head counts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError

MAX_GROUPS = 200
MIN_PEOPLE = 3  # smaller groups show a head count and no rates
SMALL_SHARE = 0.1
OVERALL, UNKNOWN, CROSS = "overall", "unknown", " x "
USUAL = ("age", "gender", "region")


@dataclass(frozen=True)
class Attribute:
    name: str
    groups: np.ndarray  # labels
    codes: np.ndarray  # each person's group

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.groups))

    @cached_property
    def members(self) -> list[np.ndarray]:
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes)[:-1])


def overall(people: int) -> Attribute:
    return Attribute(OVERALL, np.array(["all"], object), np.zeros(people, np.int32))


def split_by(labels: pd.DataFrame, subjects: np.ndarray) -> list[Attribute]:
    """Everybody as one group, then each attribute's groups among these subjects."""
    attributes = [overall(len(subjects))]
    for name, column in labels.loc[subjects].items():
        used = column.cat.remove_unused_categories().cat
        attributes.append(Attribute(name, used.categories.to_numpy(object), used.codes.to_numpy(np.int32)))
    return attributes


def _cut(values: pd.Series, cuts: tuple[float, ...]) -> tuple[pd.Series, list[str]]:
    numbers = pd.to_numeric(values, errors="coerce")
    if (wrong := numbers.isna() & values.notna()).any():
        raise InputError(f"{values.name!r} is cut into ranges, but {values[wrong].iloc[0]!r} is no number.")
    # No label starts with a sign or looks like a date, which spreadsheets would rewrite.
    between = [f"over {low:g} to {high:g}" for low, high in pairwise(cuts)]
    order = [f"up to {cuts[0]:g}", *between, f"over {cuts[-1]:g}"]
    return pd.cut(numbers.astype(float), [-np.inf, *cuts, np.inf], labels=order).astype(object), order


def _labels(values: pd.Series, settings: AuditSettings) -> pd.Series:
    cuts = {"age": settings.age_cuts, **settings.cuts}.get(str(values.name))
    if cuts:
        text, order = _cut(values, cuts)
    else:
        text = values.astype(object).map(str, na_action="ignore").astype(object)
        if values.name == "region" and settings.region_groups:
            to = {r.casefold(): name for name, regions in settings.region_groups.items() for r in regions}
            stated = text.where(text != UNKNOWN)
            text = stated.map(lambda r: to.get(r.casefold(), to.get("*", r)), na_action="ignore")
        order = sorted(set(text.dropna()) - {UNKNOWN})
    text = text.astype(object).fillna(UNKNOWN)
    return text.astype(pd.CategoricalDtype([*order, UNKNOWN])).cat.remove_unused_categories()


def _cross(parts: list[pd.Series]) -> pd.Series:
    table = pd.concat(parts, axis=1)
    known = table[(table != UNKNOWN).all(axis=1)].sort_values(list(table))
    text = pd.Series([", ".join(row) for row in known.to_numpy(object)], known.index, dtype=object)
    kind = pd.CategoricalDtype([*text.unique(), UNKNOWN])
    return text.reindex(table.index).fillna(UNKNOWN).astype(kind).cat.remove_unused_categories()


def check_people(people: pd.DataFrame, settings: AuditSettings) -> tuple[pd.DataFrame, list[str]]:
    """Each person's group in every audited attribute, and notes. Refuses what cannot be audited."""
    notes: list[str] = []

    def column(name: str) -> str:
        key = name.strip().casefold().replace(" ", "_")
        for candidate in people.columns:
            if str(candidate).casefold().replace(" ", "_") in (key, {"sex": "gender"}.get(key)):
                return candidate
        known = ", ".join(map(str, people.columns)) or "none"
        raise InputError(f"The people have no attribute {name!r}. Their attributes are: {known}.")

    settings = settings.model_copy(update={"cuts": {column(k): v for k, v in settings.cuts.items()}})
    labels = {}

    def groups_of(name: str, asked: bool = True) -> pd.Series | None:
        groups = _labels(people[name], settings)
        stated = groups[groups != UNKNOWN]
        # A column of names or record numbers would be published as group labels.
        personal = name not in (*USUAL, *settings.cuts) and stated.nunique() > len(stated) / 2
        if not asked and (personal or stated.empty):
            why = "its values describe single people, not groups" if personal else "it is empty"
            notes.append(f"The column {name!r} is not audited: {why}.")
            return None
        if personal and stated.value_counts().max() < MIN_PEOPLE <= len(stated):
            raise InputError(
                f"Few people share a value of {name!r}, so it makes no groups and would identify people. "
                "Merge its values, or give `cuts` for it if it is a number."
            )
        return groups

    for name in people.columns if settings.attributes is None else map(column, settings.attributes):
        if (groups := groups_of(name, asked=settings.attributes is not None)) is not None:
            labels[str(name)] = groups
    if "age" not in people and settings.age_cuts != AuditSettings().age_cuts:
        notes.append("The age cuts have no effect, since the people have no age.")
    crossings = settings.intersections
    if crossings is None:
        crossings = (("age", "gender"),) if {"age", "gender"} <= set(labels) else ()
    for crossing in crossings:
        names = list(dict.fromkeys(map(column, crossing)))
        if len(names) < 2:
            raise InputError(f"An intersection needs two or more attributes, not {list(crossing)}.")
        labels[CROSS.join(names)] = _cross([groups_of(name) for name in names])
    if OVERALL in labels:
        raise InputError(f"Rename the attribute {OVERALL!r}: the tables use that name for everybody.")
    for name, groups in labels.items():
        if groups.nunique() > MAX_GROUPS:
            raise InputError(
                f"The attribute {name!r} has {groups.nunique()} groups, and the limit is {MAX_GROUPS}. "
                "Merge its values, or name the attributes to audit and leave it out."
            )
    return pd.DataFrame(labels, index=people.index), notes


def head_counts(labels: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (attribute.name, group, size, size / len(labels))
        for attribute in split_by(labels, labels.index.to_numpy())
        for group, size in zip(attribute.groups, attribute.sizes, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["attribute", "group", "subjects", "share"])
    return table.assign(under_10_percent=table.share < SMALL_SHARE, has_rates=table.subjects >= MIN_PEOPLE)

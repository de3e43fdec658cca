"""Who is in the data: the audited attributes, and each person's group in them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.config.audit import AuditSettings
from veinaudit.datasets.attributes import are_paths, how_to_group
from veinaudit.datasets.headers import SYNONYMS, column_name, find_roles
from veinaudit.datasets.limits import MAX_ATTRIBUTES
from veinaudit.datasets.numbers import parse_numbers
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.errors import InputError
from veinaudit.outcomes import Note

MAX_GROUPS = 200
OVERALL = "overall"  # the attribute under which everybody is one group
ALL = "all"  # that group
UNKNOWN = "unknown"
POOLED = "others (pooled)"
UNSTATED = (UNKNOWN, POOLED)  # they have rates and tests, but no part in gaps
CROSS = " x "  # joins the names of crossed attributes
USUAL = ("age", "gender", "region")
DEFAULT_CROSSING = ("age", "gender")
# Columns that say how a data set was made or divided, by their names and by their values.
BOOKKEEPING = re.compile(
    r"(data_?|sub)?set|split|fold|partition|session|publishable|consent(ed)?|licen[cs]e|day_?diff|row|index"
)
SPLIT = re.compile(r"train(ing)?|trn|dev(elopment)?|val(id|idation)?|te?st|eval(uation)?", re.IGNORECASE)


class Cohort(NamedTuple):
    """Categorical columns, one for each attribute and crossing."""

    labels: pd.DataFrame  # by person
    sample_labels: pd.DataFrame  # by sample, for those that vary within a person
    notes: list[Note]
    without_own_pairs: frozenset[str] = frozenset()  # attributes whose groups' genuine rates are withheld


def group_cohort(
    people: pd.DataFrame, sample_columns: pd.DataFrame, person: np.ndarray, settings: AuditSettings
) -> Cohort:
    """`group_people`, where samples have attributes too. `person` is each one's row, or negative."""
    replaced = sample_columns.columns.intersection(people.columns)
    notes = [Note(f"Each person's one {name} replaces those of their samples.") for name in replaced]
    sample_columns = sample_columns.drop(columns=replaced)
    if sample_columns.empty:
        labels, more_notes = group_people(people, settings)
        return Cohort(labels, pd.DataFrame(), notes + more_notes)
    samples = np.flatnonzero(person >= 0)
    owner = pd.Series(person[samples], samples)
    table = people.iloc[owner].set_axis(samples).join(sample_columns)
    groups, more_notes = group_people(table, settings, owner)
    # Ages that differ may yet fall in one group.
    varies = groups.groupby(owner).nunique().max() > 1
    firsts = owner.drop_duplicates().sort_values()
    labels = groups.loc[firsts.index, ~varies].set_axis(people.index[firsts]).reindex(people.index)
    return Cohort(labels, groups.loc[:, varies].reindex(range(len(person))), notes + more_notes)


def group_people(
    people: pd.DataFrame, settings: AuditSettings, owner: pd.Series | None = None
) -> tuple[pd.DataFrame, list[Note]]:
    """Put each person into a group of every audited attribute, or refuse what cannot be audited.

    Parameters
    ----------
    people : DataFrame
        Indexed by subject, with a column for each attribute.
    settings : AuditSettings
    owner : Series, optional
        If the rows are samples instead, the person of each.

    Returns
    -------
    labels : DataFrame
        With the same index, and a categorical column for each attribute and crossing.
    notes : list of Note
    """
    owner = pd.Series(range(len(people)), people.index) if owner is None else owner
    has_years = "age" in people and pd.api.types.is_numeric_dtype(people["age"])
    cuts = {"age": settings.age_cuts} if has_years else {}
    cuts |= {_find_column(people, name): limits for name, limits in settings.cuts.items()}

    def groups_of(name: str) -> pd.Series:
        return groups_of_values(people[name], cuts.get(name), settings.region_groups)

    def asked_for(name: str) -> pd.Series:
        groups = groups_of(name)
        if are_paths(groups.cat.categories):
            raise InputError(
                f"The column {name!r} holds paths, which would be published. Give its groups names."
            )
        if name not in cuts:
            _refuse_if_personal(name, groups, owner)
        return groups

    labels = {}
    notes = []
    if settings.attributes is None:
        for name in people.columns:
            groups = groups_of(name)
            if are_paths(groups.cat.categories):
                notes.append(Note(f"The column {name!r} is not audited: it holds paths."))
            elif name not in cuts and _is_bookkeeping(name, groups):
                why = f"it is no demographic. To audit it, add --attribute {name}"
                notes.append(Note(f"The column {name!r} is not audited: {why}"))
            elif name not in cuts and _describes_individuals(name, groups, owner):
                why = f"its values describe single people, not groups.{how_to_group(name, people[name])}"
                notes.append(Note(f"The column {name!r} is not audited: {why}"))
            elif (groups == UNKNOWN).all():
                notes.append(Note(f"The column {name!r} is not audited: it is empty."))
            else:
                labels[str(name)] = groups
    for given in settings.attributes or ():
        name = _find_column(people, given)
        labels[str(name)] = asked_for(name)
    if not has_years and settings.age_cuts != AuditSettings().age_cuts:
        notes.append(Note("The age cuts have no effect, since the people have no age in years."))

    crossings = settings.intersections
    if crossings is None and set(DEFAULT_CROSSING) <= set(labels):
        crossings = (DEFAULT_CROSSING,)
    for crossing in crossings or ():
        names = list(dict.fromkeys(_find_column(people, name) for name in crossing))
        if len(names) < 2:
            raise InputError(f"An intersection needs two or more attributes, not {list(crossing)}.")
        labels[CROSS.join(names)] = _cross([asked_for(name) for name in names])
    _check_limits(labels)
    return pd.DataFrame(labels, index=people.index), notes


def spellings(name: str) -> tuple[str, ...]:
    """The reader renames the columns, so a name that the user gives is renamed in the same way."""
    return (column_name(name), *find_roles([column_name(name)], SYNONYMS))


def _find_column(people: pd.DataFrame, name: str) -> str:
    columns = {column_name(str(column)): column for column in people.columns}
    for spelling in spellings(name):
        if spelling in columns:
            return columns[spelling]
    known = ", ".join(map(str, people.columns)) or "none"
    raise InputError(f"The people have no attribute {name!r}. Their attributes are: {known}.")


def groups_of_values(
    values: pd.Series, cuts: tuple[float, ...] | None, region_groups: dict[str, tuple[str, ...]]
) -> pd.Series:
    if cuts:
        labels, order = _ranges(values, cuts)
        return _categories(labels, order)
    labels = values.astype(object).map(str, na_action="ignore").astype(object)
    if values.name == "region" and region_groups:
        labels = _merge_regions(labels, region_groups)
    return _categories(labels, sorted(set(labels.dropna()) - {UNKNOWN}))


def _categories(labels: pd.Series, order: list[str]) -> pd.Series:
    """The groups that occur, in this order. People with no label come last, as UNKNOWN."""
    filled = labels.astype(object).fillna(UNKNOWN)
    return filled.astype(pd.CategoricalDtype([*order, UNKNOWN])).cat.remove_unused_categories()


def as_numbers(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The values as floats, and which of them are neither a number nor a blank."""
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float, na_value=np.nan), np.zeros(len(values), bool)
    numbers = parse_numbers(values.astype("str").fillna(""))
    return numbers.values, numbers.unreadable


def _ranges(values: pd.Series, cuts: tuple[float, ...]) -> tuple[pd.Series, list[str]]:
    numbers, unreadable = as_numbers(values)
    if unreadable.any():
        cell = values[unreadable].iloc[0]
        raise InputError(f"{values.name!r} is cut into ranges, but {cell!r} is no plain number.")
    order = range_labels(cuts)
    return pd.cut(pd.Series(numbers, values.index), [-np.inf, *cuts, np.inf], labels=order), order


def range_labels(cuts: Sequence[float]) -> list[str]:
    """No label starts with a sign or looks like a date, which spreadsheets would rewrite."""
    between = [f"over {low:.12g} to {high:.12g}" for low, high in pairwise(cuts)]
    return [f"up to {cuts[0]:.12g}", *between, f"over {cuts[-1]:.12g}"]


def _merge_regions(regions: pd.Series, region_groups: dict[str, tuple[str, ...]]) -> pd.Series:
    group_of = {region.casefold(): group for group, members in region_groups.items() for region in members}

    def merged(region: str) -> str:
        otherwise = group_of.get("*", region)
        return group_of.get(region.casefold(), otherwise)

    return regions.where(regions != UNKNOWN).map(merged, na_action="ignore")


def _cross(parts: list[pd.Series]) -> pd.Series:
    table = pd.concat(parts, axis=1)
    complete = (table != UNKNOWN).all(axis=1)
    stated = table[complete].sort_values(list(table))
    labels = pd.Series([", ".join(row) for row in stated.to_numpy(object)], stated.index, dtype=object)
    return _categories(labels.reindex(table.index), list(labels.unique()))


def _is_bookkeeping(name: str, groups: pd.Series) -> bool:
    values = set(groups.cat.categories) - {UNKNOWN}
    return bool(BOOKKEEPING.fullmatch(name) or (values and all(map(SPLIT.fullmatch, values))))


def _describes_individuals(name: str, groups: pd.Series, owner: pd.Series) -> bool:
    """A column of names or record numbers would be published as group labels."""
    stated = groups != UNKNOWN
    return name not in USUAL and groups[stated].nunique() > owner[stated].nunique() / 2


def _refuse_if_personal(name: str, groups: pd.Series, owner: pd.Series) -> None:
    stated = groups != UNKNOWN
    largest = owner[stated].groupby(groups[stated]).nunique().max()
    if _describes_individuals(name, groups, owner) and largest < MIN_PEOPLE <= owner[stated].nunique():
        raise InputError(
            f"Few people share a value of {name!r}, so it makes no groups and would identify people. "
            "Merge its values, or give `cuts` for it if it is a number."
        )


def _check_limits(labels: dict[str, pd.Series]) -> None:
    if sum(CROSS not in name for name in labels) > MAX_ATTRIBUTES:
        raise InputError(f"The limit is {MAX_ATTRIBUTES} attributes. Pick some with --attribute.")
    if OVERALL in labels:
        raise InputError(f"Rename the attribute {OVERALL!r}: the tables use that name for everybody.")
    for name, groups in labels.items():
        if groups.nunique() > MAX_GROUPS:
            raise InputError(
                f"The attribute {name!r} has {groups.nunique()} groups, and the limit is {MAX_GROUPS}. "
                "Merge its values, or name the attributes to audit and leave it out."
            )

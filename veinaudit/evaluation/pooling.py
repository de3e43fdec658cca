"""Groups that can be published: no sum or difference of them is about fewer than three people."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.errors import count
from veinaudit.evaluation.cohort import CROSS, POOLED, UNKNOWN, Cohort
from veinaudit.evaluation.inference.disclosure import exposed
from veinaudit.outcomes import Note

FIRST = ("gender", "age", "region")  # where two attributes clash, the later one gives way
TRIED = 8  # of the smallest groups, at each step


class Published(NamedTuple):
    """What is public, or is going to be."""

    groups: pd.DataFrame  # categorical columns, with a row for each sample that takes part
    person: np.ndarray  # of each
    populations: list[np.ndarray]  # for each kind of rate, the people who are in it

    def beside(self, groups: pd.Series) -> "Published":
        return self._replace(groups=pd.concat([self.groups, groups], axis=1, ignore_index=True))

    def exposures(self) -> int:
        """How many people can be singled out, over all kinds of rate."""
        codes = np.column_stack([column.cat.codes for _, column in self.groups.items()])
        chosen = (population[self.person] for population in self.populations)
        return sum(len(exposed(codes[rows], self.person[rows])) for rows in chosen)


def nothing_published(person: np.ndarray, populations: Sequence[np.ndarray]) -> Published:
    """`person` is negative for a sample that takes no part."""
    samples = np.flatnonzero(person >= 0)
    everybody = pd.DataFrame({0: pd.Categorical([""] * len(samples))}, samples)
    # With fewer, the overall rate is about them already.
    enough = [population for population in np.unique(populations, axis=0) if population.sum() >= MIN_PEOPLE]
    return Published(everybody, person[samples], enough)


def pool_cohort(cohort: Cohort, published: Published, thin: Collection[str]) -> tuple[Cohort, Published]:
    """The cohort as it can be published beside what is, and all of that together.

    It is the same object if nothing had to change. An attribute that comes to one group is left out. `thin`
    names those that have a group with too few people in its genuine pairs.
    """
    samples = published.groups.index
    by_sample = cohort.labels.iloc[published.person].set_axis(samples)
    table = pd.concat([by_sample, cohort.sample_labels.reindex(samples)], axis=1)

    def without_own_pairs(columns: pd.DataFrame) -> frozenset[str]:
        return frozenset(
            name for name in columns if name in thin or _few_vary(columns[name], published.person)
        )

    hidden = without_own_pairs(table[list(cohort.sample_labels)])
    everything = published.beside(table)
    if not any(_small(table[name], published.person) for name in table) and not everything.exposures():
        return (cohort._replace(without_own_pairs=hidden) if hidden else cohort), everything

    pooled, notes = {}, []
    for name in sorted(
        table, key=lambda name: (CROSS in name, FIRST.index(name) if name in FIRST else len(FIRST))
    ):
        groups, people = pool_groups(table[name], published)
        if people and groups.nunique() < 2:
            notes.append(Note(f"The groups by {name} are withheld: their rows would single out people."))
            continue
        if people:
            size = count(people, "person", "people")
            notes.append(
                Note(f"By {name}, '{groups.cat.categories[-1]}' pools {size}, so that nobody stands out.")
            )
        pooled[name] = groups
        published = published.beside(groups)

    firsts = pd.Series(published.person, samples).drop_duplicates().sort_values()
    labels = pd.DataFrame({name: pooled[name] for name in cohort.labels if name in pooled}, samples)
    labels = labels.loc[firsts.index].set_axis(cohort.labels.index[firsts]).reindex(cohort.labels.index)
    of_samples = pd.DataFrame(
        {name: pooled[name] for name in cohort.sample_labels if name in pooled}, samples
    )
    hidden = without_own_pairs(of_samples)
    return Cohort(
        labels, of_samples.reindex(cohort.sample_labels.index), cohort.notes + notes, hidden
    ), published


def pool_groups(groups: pd.Series, published: Published) -> tuple[pd.Series, int]:
    """Pool an attribute's small groups, and others until nobody is exposed. Gives the pool's size too."""
    sizes = _sizes(groups, published.person)
    pool = _small(groups, published.person)
    # Those of no stated group are the least loss, and then the fewest.
    others = sorted(sizes.index.difference(pool), key=lambda group: (group != UNKNOWN, sizes[group]))

    def harm(pool: list[str]) -> int:
        merged = _merged(groups, pool, POOLED)
        return published.beside(merged).exposures() + len(_small(merged, published.person))

    while others and (now := harm(pool)):
        # One group alone in the pool changes nothing, so the first step takes two.
        start = pool or [others.pop(0)]
        helpful = (group for group in others[:TRIED] if harm([*start, group]) < now)
        pool = [*start, *([next(helpful, others[0])] if others else [])]
        others = [group for group in others if group not in pool]
    if not pool:
        return groups, 0
    size = len(np.unique(published.person[groups.isin(pool)]))
    largest = sizes[pool].idxmax()
    is_named = largest != UNKNOWN and sizes[largest] >= MIN_PEOPLE and 2 * sizes[largest] > size
    label = f"{largest} + others" if is_named else POOLED
    return _merged(groups, pool, label), size


def _sizes(groups: pd.Series, person: np.ndarray) -> pd.Series:
    return pd.Series(person, groups.index).groupby(groups).nunique()


def _small(groups: pd.Series, person: np.ndarray) -> list[str]:
    sizes = _sizes(groups, person)
    return list(sizes.index[sizes < MIN_PEOPLE])


def _few_vary(groups: pd.Series, person: np.ndarray) -> bool:
    """A person's pairs across two groups are in neither, so the overall row less the groups gives them."""
    return 0 < (groups.groupby(person).nunique() > 1).sum() < MIN_PEOPLE


def _merged(groups: pd.Series, pool: list[str], label: str) -> pd.Series:
    kept = [group for group in groups.cat.categories if group not in pool and group != label]
    labels = groups.astype(object).mask(groups.isin(pool), label)
    return labels.astype(pd.CategoricalDtype([*kept, label])).cat.remove_unused_categories()

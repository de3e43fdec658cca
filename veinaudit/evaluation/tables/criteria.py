"""Fairness criteria and indices at each operating point, with their controls."""

from itertools import permutations

import numpy as np
from scipy.special import stdtrit

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.cohort import CROSS, MIN_PEOPLE, UNKNOWN
from veinaudit.evaluation.counting.kernels import GENUINE, IMPOSTOR
from veinaudit.evaluation.counting.measure import Grouped, Measured, Tables, frame
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, difference, quiet, ratio, total
from veinaudit.evaluation.tables.differentials import verdicts
from veinaudit.evaluation.tables.rates import at_points, named

CRITERIA = {
    "equalised_odds": ("fmr", "fnmr"),
    "equal_opportunity": ("fnmr",),
    "statistical_parity": ("acceptance",),
    "disparate_impact": ("acceptance",),
    "predictive_parity": ("ppv",),
    "conditional_use_accuracy": ("ppv", "npv"),
}
FOUR_FIFTHS = (0.8, 1.25)
SHUFFLES = 200
BLOCKS = 100  # beyond this many people, the jackknife of the conditional disparity drops them in blocks


@quiet
def outcomes(fmr: np.ndarray, fnmr: np.ndarray, base: np.ndarray) -> dict[str, np.ndarray]:
    """What the criteria compare. `base` is the share of pairs that are genuine."""
    fmr, fnmr, base = np.broadcast_arrays(fmr, fnmr, base)
    hits, false_hits = base * (1 - fnmr), (1 - base) * fmr
    misses, rejections = base * fnmr, (1 - base) * (1 - fmr)
    ppv, npv = hits / (hits + false_hits), rejections / (rejections + misses)
    return {"fmr": fmr, "fnmr": fnmr, "acceptance": hits + false_hits, "ppv": ppv, "npv": npv}


@quiet
def outcome_intervals(fmr: Interval, fnmr: Interval, base: np.ndarray) -> dict[str, Interval]:
    """The protocol fixes the base rate, so only the two error rates are uncertain."""
    values, odds = outcomes(fmr.value, fnmr.value, base), (1 - base) / base
    limits = {"fmr": fmr, "fnmr": fnmr}
    limits["acceptance"] = total(fnmr.complement().times(base), fmr.times(1 - base))
    for name, wrong in (
        ("ppv", ratio(fmr, fnmr.complement()).times(odds)),
        ("npv", ratio(fnmr, fmr.complement()).times(1 / odds)),
    ):
        limits[name] = Interval(values[name], 1 / (1 + wrong.high), 1 / (1 + wrong.low))
    return limits


@quiet
def spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The largest difference and ratio over the groups (first axis). Equal values have ratio 1, zeros too."""
    high, low = values.max(axis=0), values.min(axis=0)
    return high - low, np.where(high == low, 1, high / low)


@quiet
def fairness_indices(fmr: np.ndarray, fnmr: np.ndarray) -> dict[str, np.ndarray]:
    """Groups run along the first axis."""

    def gini(x: np.ndarray) -> np.ndarray:
        k = len(x)
        gaps = np.tensordot(2 * np.arange(k) - k + 1, np.sort(x, axis=0), 1)  # over unordered pairs
        return np.where(x.max(axis=0) == 0, 0, gaps / (k * (k - 1) * x.mean(axis=0)))

    fmr_above_0, fnmr_above_0 = (np.where(x > 0, x, np.nan) for x in (fmr, fnmr))
    return {
        "fairness_discrepancy_rate": 1 - (spread(fmr)[0] + spread(fnmr)[0]) / 2,
        "inequity_rate": np.sqrt(spread(fmr_above_0)[1] * spread(fnmr_above_0)[1]),
        "garbe": (gini(fmr) + gini(fnmr)) / 2,
        "worst_over_geomean_fmr": fmr.max(axis=0) / np.exp(np.log(fmr_above_0).mean(axis=0)),
        "worst_over_geomean_fnmr": fnmr.max(axis=0) / np.exp(np.log(fnmr_above_0).mean(axis=0)),
    }


def comparable(by: Grouped) -> np.ndarray:
    """The stated groups that have both error rates. A gap by gender must not be one against `unknown`."""
    return np.flatnonzero(
        ~np.isnan(by.fmr.value[:, 0] + by.fnmr.value[:, 0]) & (by.attribute.groups != UNKNOWN)
    )


def pooled(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.average(values, axis=0, weights=weights)


@quiet
def shuffled(
    m: Measured, by: Grouped, thresholds: np.ndarray, times: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """FMR and FNMR [group, shuffle, threshold] with shuffled labels. `thresholds` index `m.sweep`."""
    counts, codes, sizes = m.shuffleable, by.attribute.codes, by.attribute.sizes
    dealt = np.random.default_rng(seed).permuted(np.tile(counts.order(codes), (times, 1)), axis=1)
    columns = np.append(0, 1 + thresholds)

    def rates(dealt_counts: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(dealt_counts, np.cumsum(sizes) - sizes, axis=1).transpose(1, 0, 2)
        return sums[..., 1:] / sums[..., :1]

    fnmr = rates(counts.own[GENUINE][:, columns][dealt])
    if not by.tally.both:
        return rates(counts.probing[:, columns][dealt]), fnmr
    if counts.paired is not None and by.tally.is_crossed():
        group = np.sort(codes)[np.argsort(dealt, axis=1)]
        within = (group.T[:, :, None] == group) @ counts.paired[..., columns]  # [person, shuffle, column]
        within += 2 * counts.own[IMPOSTOR][:, None, columns]
        return rates(within[dealt, np.arange(times)[:, None]]), fnmr
    # Without counts for each pair of people: a pair within a group has two of its members, so the
    # group's departure from the overall rate counts twice.
    everybody = counts.involved[:, columns].sum(axis=0)
    rate, members = everybody[1:] / everybody[0], rates(counts.involved[:, columns][dealt])
    return np.where(
        rate > 0, members**2 / (members**2 + rate * (1 - members) ** 2 / (1 - rate + 1e-300)), 0
    ), fnmr


def _gaps(values: Interval) -> tuple[np.ndarray, np.ndarray, Interval, Interval]:
    """The highest and lowest group at each point, and their difference and ratio."""
    order, points = np.argsort(values.value, axis=0, kind="stable"), np.arange(values.value.shape[1])
    high, low = values.at((order[-1], points)), values.at((order[0], points))
    times = ratio(high, low)._replace(value=spread(values.value)[1])
    return order[-1], order[0], difference(high, low), times


def _verdict(values: list[Interval], band: tuple[float, float]) -> np.ndarray:
    """`holds` if every pair of groups is equivalent in each of the values, `fails` if one is disparate."""
    g, h = np.nonzero(~np.eye(len(values[0].value), dtype=bool))
    found = np.concatenate([verdicts(ratio(v.at(g), v.at(h)), band) for v in values])
    fails, holds = (found == "disparate").any(axis=0), (found == "equivalent").all(axis=0)
    return np.select([fails, holds], ["fails", "holds"], "inconclusive")


def criteria(m: Measured, settings: AuditSettings) -> Tables:
    n = len(m.points)
    for by in m.by[1:]:
        if len(groups := comparable(by)) < 2:
            continue
        key = {"method": m.method, "operating_point": m.points, "attribute": by.attribute.name}
        labels, base, fmr, fnmr = (
            by.attribute.groups[groups],
            by.base_rate[groups, None],
            by.fmr[groups, :n],
            by.fnmr[groups, :n],
        )
        common = np.full_like(base, pooled(base, fmr.trials[:, 0] / (1 - base[:, 0]))[0])
        bases = {"observed": base, "equal_base_rate": common}
        alike = outcomes(pooled(fmr.value, fmr.trials), pooled(fnmr.value, fnmr.trials), base)
        random = [rates[groups] for rates in shuffled(m, by, np.arange(n), SHUFFLES, settings.seed)]

        usual = {basis: outcome_intervals(fmr.interval(), fnmr.interval(), b) for basis, b in bases.items()}
        for metric in ("acceptance", "ppv", "npv"):
            yield (
                "parity",
                frame(
                    **key | at_points(m),
                    group=labels[:, None],
                    subjects=by.attribute.sizes[groups, None],
                    metric=metric,
                    base_rate=base,
                    **named("observed", usual["observed"][metric]),
                    head_count=alike[metric],
                    **named("equal_base_rate", usual["equal_base_rate"][metric]),
                ),
            )

        # The widest gap is picked from all pairs of groups, so its interval allows for their number.
        alpha = ALPHA / (len(groups) * (len(groups) - 1) / 2)
        strict = {
            basis: outcome_intervals(fmr.interval(alpha), fnmr.interval(alpha), b)
            for basis, b in bases.items()
        }
        points = np.arange(n)
        # In a list that does not pair everybody alike, its author set the base rates.
        protocol = "head count" if by.tally.is_crossed() else "the choice of pairs"
        for metric, values in strict["observed"].items():
            high, low, gap, times = _gaps(values)
            level = strict["equal_base_rate"][metric]
            matcher = ratio(level.at((high, points)), level.at((low, points)))
            heads = alike[metric][high, points] / alike[metric][low, points]
            share = np.abs(np.log(heads)) / (np.abs(np.log(heads)) + np.abs(np.log(matcher.value)))
            yield (
                "gaps",
                frame(
                    **key,
                    metric=metric,
                    highest=labels[high],
                    lowest=labels[low],
                    highest_value=values.value[high, points],
                    lowest_value=values.value[low, points],
                    **named("difference", gap),
                    **named("ratio", times),
                    head_count_ratio=heads,
                    **named("matcher_ratio", matcher),
                    head_count_share=share,
                    mainly=np.select(
                        [~(times.value > 1), np.isnan(share), share > 0.5], ["", "", protocol], "the matcher"
                    ),
                ),
            )

        views = {basis: {name: v.value for name, v in values.items()} for basis, values in usual.items()}
        views |= {"head_count": alike, "shuffled": outcomes(random[0], random[1], base[..., None])}
        for criterion, metrics in CRITERIA.items():
            band = FOUR_FIFTHS if criterion == "disparate_impact" else settings.band
            for basis, view in views.items():
                worst = np.max([spread(view[metric]) for metric in metrics], axis=0)
                gap, times = np.sort(worst, axis=1)[:, SHUFFLES // 2] if basis == "shuffled" else worst
                yield (
                    "criteria",
                    frame(
                        **key,
                        criterion=criterion,
                        basis=basis,
                        difference=gap,
                        ratio=times,
                        lowest_over_highest=1 / times,
                        by_difference=_held(gap < settings.tolerance, gap),
                        by_ratio=_held(times <= min(band[1], 1 / band[0]), times),
                        verdict=_verdict([strict[basis][x] for x in metrics], band)
                        if basis in strict
                        else "",
                    ),
                )

        controls = fairness_indices(*random)
        for index, value in fairness_indices(fmr.value, fnmr.value).items():
            ranked = np.sort(controls[index], axis=0)  # undefined values go last: they come from a rate of 0
            middle = Interval(*ranked[[SHUFFLES // 2, SHUFFLES // 40, SHUFFLES - 1 - SHUFFLES // 40]])
            yield (
                "indices",
                frame(**key, index=index, groups=len(groups), value=value, **named("shuffled", middle)),
            )


def _held(holds: np.ndarray, gap: np.ndarray) -> np.ndarray:
    return np.select([np.isnan(gap), holds], ["undefined", "holds"], "fails")


@quiet
def disparity(accepted: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    """Conditional demographic disparity [..., group, point] from counts [..., stratum, group, point]."""
    yes, no = accepted.sum(axis=-2, keepdims=True), rejected.sum(axis=-2, keepdims=True)
    weight = (yes + no) * (yes * no > 0)  # a stratum without both outcomes has no shares to compare
    return np.nansum(weight * (rejected / no - accepted / yes), axis=-3) / weight.sum(axis=-3)


def conditional_disparity(m: Measured) -> Tables:
    """Each decision counts for its probe's person, so every pair has a group and a stratum."""
    counts, n, people = m.shuffleable, len(m.points), len(m.trials.subjects)
    genuine, impostor = counts.own[GENUINE] * (1 + m.trials.symmetric), counts.probing
    accepted = genuine[:, :1] - genuine[:, 1 : n + 1] + impostor[:, 1 : n + 1]
    decisions = np.stack([accepted, genuine[:, :1] + impostor[:, :1] - accepted], axis=1)
    single = [by for by in m.by[1:] if CROSS not in by.attribute.name and len(by.attribute.groups) > 1]
    blocks = min(people, BLOCKS)
    for by, strata in permutations(single, 2):
        block = np.argsort(counts.order(by.attribute.codes)) % blocks
        cells = np.zeros((blocks, len(strata.attribute.groups), len(by.attribute.groups), 2, n))
        np.add.at(cells, (block, strata.attribute.codes, by.attribute.codes), decisions)
        whole = cells.sum(axis=0)
        value, without = (disparity(c[..., 0, :], c[..., 1, :]) for c in (whole, whole - cells))
        value = np.where(by.attribute.sizes[:, None] >= MIN_PEOPLE, value, np.nan)
        reach = stdtrit(np.minimum(by.attribute.sizes, blocks)[:, None] - 1, 1 - ALPHA / 2)
        reach = reach * np.sqrt((blocks - 1) * without.var(axis=0))
        limits = {"low": np.maximum(value - reach, -1), "high": np.minimum(value + reach, 1)}
        yield (
            "conditional_disparity",
            by.table(at_points(m), given=strata.attribute.name, value=value, **limits),
        )

"""Do two groups' error rates differ, and by how much? Tests, verdicts and the release gate."""

import zlib
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.cohort import MIN_PEOPLE, OVERALL, UNKNOWN
from veinaudit.evaluation.counting import kernels
from veinaudit.evaluation.counting.kernels import GENUINE, IMPOSTOR
from veinaudit.evaluation.counting.measure import Grouped, Measured, Tables, frame
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, Rate, difference, holm, quiet, ratio
from veinaudit.evaluation.tables.rates import named

SIGMAS = np.array([1e-3, *np.arange(0.5, 8.1, 0.5)])  # the levels at which intervals are inverted
GROWTH = 2 ** np.arange(0.5, 14.1, 0.5)  # the sizes of study that are tried


def family_size(cohort: pd.DataFrame, methods: int) -> int:
    """Attributes x FMR and FNMR x methods. An attribute's share is split among its pairs of groups."""
    groups = cohort.groupby("attribute").has_rates.sum()
    return max(1, int((groups > 1).sum()) * 2 * methods)


def inside(gap: Interval, band: tuple[float, float]) -> np.ndarray:
    return (gap.low >= band[0]) & (gap.high <= band[1])


def outside(gap: Interval, band: tuple[float, float]) -> np.ndarray:
    return (gap.high < band[0]) | (gap.low > band[1])


def verdicts(gap: Interval, band: tuple[float, float], alarm: np.ndarray | bool = True) -> np.ndarray:
    return np.select(
        [inside(gap, band), outside(gap, band) & alarm], ["equivalent", "disparate"], "inconclusive"
    )


@quiet
def interval_p(rate: Rate, g: np.ndarray, h: np.ndarray) -> np.ndarray:
    """The level at which the interval of two groups' difference reaches 0. It assumes no shuffling."""
    limits = rate[..., None].interval(2 * ndtr(-SIGMAS), rare_person=False)
    gap = difference(limits.at(g), limits.at(h))
    margin = np.maximum(gap.low, -gap.high)  # positive while the interval excludes 0
    passed = np.logical_and.accumulate(margin > 0, axis=-1).sum(axis=-1, keepdims=True)
    last, following = np.maximum(passed - 1, 0), np.minimum(passed, len(SIGMAS) - 1)
    a, b = np.take_along_axis(margin, last, -1), np.take_along_axis(margin, following, -1)
    step = np.where(last < following, a / (a - b), 0)
    p = np.where(passed > 0, 2 * ndtr(-(SIGMAS[last] + step * (SIGMAS[following] - SIGMAS[last]))), 1)
    return np.where(np.isnan(margin[..., 0]), np.nan, p[..., 0])


def _test(
    m: Measured, by: Grouped, metric: str, pairs: tuple[np.ndarray, np.ndarray], family: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """P-values [pair of groups, operating point], and which of them come from permuting people."""
    counts, codes = m.shuffleable, by.attribute.codes
    p = interval_p(getattr(by, metric)[:, : len(m.points)], *pairs)
    permuted = np.zeros(p.shape, bool)
    shared = counts.paired if metric == "fmr" and by.tally.both else None
    if metric == "fmr" and (not by.tally.is_crossed() or (by.tally.both and shared is None)):
        return p, permuted
    own = (
        counts.own[GENUINE] if metric == "fnmr" else counts.own[IMPOSTOR] if by.tally.both else counts.probing
    )
    order = counts.order(codes)
    if shared is None:
        order = order[own[order, 0] > 0]
    members = [order[codes[order] == g] for g in range(len(by.attribute.groups))]
    limit = int(np.clip(200 * family, 4_000, 20_000))
    # A gap that the cautious interval test puts beyond any number of shuffles needs none.
    for pair, point in zip(*np.nonzero(p > 2 / limit), strict=True):
        first, second = (members[side[pair]] for side in pairs)
        people, columns = np.append(first, second), [1 + point, 0]
        between = np.empty((2, 0, 0))
        if shared is not None:
            between = np.ascontiguousarray(shared[:, :, columns][people][:, people].transpose(2, 0, 1))
        errors = np.ascontiguousarray(own[:, columns][people].T)
        # Seeded by the data too, or one seed's luck would tilt every audit the same way.
        draws = zlib.crc32(errors.tobytes() + between.tobytes(), seed)
        p[pair, point] = kernels.permutation_p(errors, between, len(first), limit, draws)
        permuted[pair, point] = True
    return p, permuted


def _people_needed(
    rate: Rate, g: np.ndarray, h: np.ndarray, band: tuple[float, float], family: int
) -> np.ndarray:
    """The factor by which both groups must grow for a verdict, if their rates stayed as observed."""
    grown = rate[..., None].grown(GROWTH)
    usual, strict = grown.interval(), grown.korn_graubard(ALPHA / family)
    gap, alarm = ratio(usual.at(g), usual.at(h)), outside(ratio(strict.at(g), strict.at(h)), (1, 1))
    settled = inside(gap, band) | (outside(gap, band) & alarm)
    return np.where(settled.any(axis=-1), GROWTH[settled.argmax(axis=-1)], np.nan)


def differentials(m: Measured, settings: AuditSettings, family: int, plan: bool = True) -> Tables:
    """Each group against each larger one. `correct` completes the table once all methods are in."""
    for by in m.by[1:]:
        labels, sizes = by.attribute.groups, by.attribute.sizes
        ranked = [g for g in np.argsort(sizes, kind="stable") if sizes[g] >= MIN_PEOPLE]
        if len(ranked) < 2:
            continue
        g, h = np.array(list(combinations(ranked, 2))).T
        tests = family * len(g)
        for metric in ("fmr", "fnmr"):
            rate = getattr(by, metric)[:, : len(m.points)]
            usual, strict = rate.interval(), rate.interval(ALPHA / tests)
            gap, corrected = ratio(usual.at(g), usual.at(h)), ratio(strict.at(g), strict.at(h))
            p, permuted = _test(m, by, metric, (g, h), tests, settings.seed)
            growth = _people_needed(rate, g, h, settings.band, tests) if plan else np.nan
            needed = growth * (sizes[g] + sizes[h])[:, None]
            unit = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)  # two digits are honest enough
            yield (
                "differentials",
                frame(
                    method=m.method,
                    operating_point=m.points,
                    attribute=by.attribute.name,
                    group=labels[g, None],
                    versus=labels[h, None],
                    metric=metric,
                    ratio=gap.value,
                    low=gap.low,
                    high=gap.high,
                    p_adjusted=np.nan,
                    verdict="",
                    alarm=False,
                    p_value=p,
                    test=np.select([permuted, np.isnan(p)], ["permutation", "none"], "interval"),
                    value=usual.value[g],
                    versus_value=usual.value[h],
                    **named("difference", difference(usual.at(g), usual.at(h))),
                    corrected_low=corrected.low,
                    corrected_high=corrected.high,
                    people_needed=np.ceil(needed / unit) * unit,
                ),
            )


NO_DIFFERENTIALS = (
    "method operating_point attribute group versus metric ratio low high p_adjusted verdict alarm "
    "p_value test value versus_value difference difference_low difference_high "
    "corrected_low corrected_high people_needed"
)


def correct(table: pd.DataFrame | None, band: tuple[float, float]) -> pd.DataFrame:
    """Holm's correction within each operating point, then alarms and verdicts."""
    if table is None:
        return pd.DataFrame(columns=NO_DIFFERENTIALS.split()).astype({"alarm": bool, "p_adjusted": float})
    p = table.p_value
    weights = 1 / p.groupby(
        [table[key] for key in ("operating_point", "method", "attribute", "metric")]
    ).transform("size")
    adjusted = p.groupby(table.operating_point).transform(
        lambda p: holm(p.to_numpy(), weights[p.index].to_numpy())
    )
    verdict = verdicts(Interval(table.ratio, table.low, table.high), band, adjusted < ALPHA)
    needed = table.people_needed.where(verdict == "inconclusive")
    return table.assign(p_adjusted=adjusted, verdict=verdict, alarm=adjusted < ALPHA, people_needed=needed)


def gate(table: pd.DataFrame, cohort: pd.DataFrame, point: str, limit: float) -> tuple[int, pd.DataFrame]:
    """The exit status, and each comparison's part in it.

    Failing needs one corrected interval beyond the limit. Passing needs every interval within it, which
    calls for no correction, and no stated group that was too small to compare.
    """
    rows, band = table[table.operating_point == point], (1 / limit, limit)
    over = outside(Interval(rows.ratio, rows.corrected_low, rows.corrected_high), band).astype(bool)
    within = inside(Interval(rows.ratio, rows.low, rows.high), band).astype(bool)
    columns = [*NO_DIFFERENTIALS.split()[:9], "corrected_low", "corrected_high"]
    outcome = np.select([over, within], ["over the limit", "within the limit"], "cannot tell")
    unseen = ~cohort.has_rates & (cohort.group != UNKNOWN) & (cohort.attribute != OVERALL)
    status = 3 if over.any() else 0 if len(rows) and within.all() and not unseen.any() else 4
    return status, rows[columns].assign(max_ratio=limit, outcome=outcome).reset_index(drop=True)

"""Tables of error rates, overall and by group."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from veinaudit.config.audit import parse_point
from veinaudit.evaluation.cohort import MIN_PEOPLE
from veinaudit.evaluation.counting.curves import below_all, weighted_curve
from veinaudit.evaluation.counting.kernels import GENUINE, IMPOSTOR
from veinaudit.evaluation.counting.measure import BAND, OWN_EER, OWN_TARGET, Grouped, Measured, Tables, frame
from veinaudit.evaluation.counting.searches import RANKS
from veinaudit.evaluation.inference.intervals import Interval, Rate, equal_error_interval, jackknife, total


def named(name: str, interval: Interval) -> dict[str, Any]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))


def counted(rate: Rate) -> dict[str, Any]:
    return {"errors": rate.errors, "trials": rate.trials, **rate.interval()._asdict()}


def resolved(point: str, impostors: Any, genuines: Any) -> Any:
    """Are there enough pairs for the target to allow one error?"""
    kind, target = parse_point(point)
    if kind not in ("fmr", "fnmr") or target == 0:
        return True
    return (impostors if kind == "fmr" else genuines) * target >= 1 - 1e-9


def performance(m: Measured) -> Tables:
    everybody, failed, n = m.by[0], m.trials.failed, len(m.points)
    fmr, fnmr, apart = everybody.fmr[0], everybody.fnmr[0], everybody.tally.apart()[0]
    row = {
        "method": m.method,
        "genuine": fnmr.trials[0],
        "impostor": fmr.trials[0],
        "failed_images": np.nan if failed is None else failed.sum(),
        **named("eer", equal_error_interval(fmr[OWN_EER], fnmr[OWN_EER])),
        "eer_threshold": m.trials.sign * everybody.tally.thresholds[0, OWN_EER],
    }
    errors, misses = fmr.interval(), fnmr.interval()
    for i, point in enumerate(m.points):
        kind, suffix = parse_point(point)[0], point.replace("=", "_")
        for name, interval in (("fmr", errors), ("fnmr", misses)):
            if kind not in ("eer", name):
                row |= named(f"{name}_at_{suffix}", interval.at(i))
    if m.development:
        first = m.development
        row |= named("development_eer", equal_error_interval(first.fmr[0, OWN_EER], first.fnmr[0, OWN_EER]))
        row |= {
            "development_genuine": first.fnmr.trials[0, 0],
            "development_impostor": first.fmr.trials[0, 0],
        }
        if "eer" in m.points:
            row |= named("hter", total(errors, misses).times(0.5).at(list(m.points).index("eer")))
    row |= {
        "subjects": len(m.trials.subjects),
        "unscored_genuine": everybody.unscored[GENUINE, 0],
        "unscored_impostor": everybody.unscored[IMPOSTOR, 0],
        "same_person_pairs": apart.trials[0],
    }
    yield "performance", frame(**row)

    splits = {"development": m.development, "evaluation": everybody} if m.development else {"all": everybody}
    for split, part in splits.items():
        fmr, fnmr, lost = part.fmr[0, :n], part.fnmr[0, :n], part.unscored[GENUINE, 0]
        errors, misses = fmr.interval(), fnmr.interval()
        yield (
            "operating_points",
            frame(
                method=m.method,
                split=split,
                operating_point=m.points,
                threshold=m.trials.sign * m.thresholds,
                resolved=[resolved(point, *m.fitted.totals) for point in m.points],
                false_matches=fmr.errors,
                false_non_matches=fnmr.errors,
                **named("fmr", errors),
                **named("fnmr", misses),
                **named("hter", total(errors, misses).times(0.5)),
                fnmr_with_failures=(fnmr.errors + lost) / (fnmr.trials + lost),
                **named("same_person_match_rate", part.tally.apart()[0, :n].interval()),
            ),
        )


def at_points(m: Measured) -> dict[str, Any]:
    return {"operating_point": m.points, "threshold": m.trials.sign * m.thresholds}


def groups(m: Measured) -> Tables:
    n = len(m.points)
    for by in m.by:
        for metric, rate in (("fmr", by.fmr), ("fnmr", by.fnmr)):
            yield "groups", by.table(at_points(m), metric=metric, **counted(rate[:, :n]))
        eer = equal_error_interval(by.fmr[:, [OWN_EER]], by.fnmr[:, [OWN_EER]])
        own = np.where(np.isnan(eer.value), np.nan, m.trials.sign * by.tally.thresholds[:, [OWN_EER]])
        yield "group_eer", by.table({}, threshold=own, **named("eer", eer))


def group_pairs(m: Measured) -> Tables:
    """FMR for every pair of groups, whichever of the two holds the probe."""
    for by in m.by[1:]:
        labels = by.attribute.groups
        g, h = np.array(list(combinations_with_replacement(range(len(labels)), 2))).T
        rates = Rate.stack([by.tally.pair_fmr(*pair) for pair in zip(g, h, strict=True)]).hidden()
        counts = counted(rates[:, : len(m.points)])
        if m.trials.symmetric and not by.tally.both:  # the probe rule tallied each pair in both directions
            counts |= {name: counts[name] / 2 for name in ("errors", "trials")}
        yield (
            "group_pairs",
            frame(
                method=m.method,
                **at_points(m),
                attribute=by.attribute.name,
                group=labels[g, None],
                versus=labels[h, None],
                metric="fmr",
                **counts,
            ),
        )


def _sample_rates(m: Measured, by: Grouped, errors: np.ndarray, counts: np.ndarray) -> Rate:
    """By group, the share of the samples marked in `counts` that each column of `errors` marks."""
    person, people = m.trials.person[counts], len(m.trials.subjects)
    wrong = np.stack([np.bincount(person, column, people) for column in errors[counts].T], axis=1)
    trials = np.bincount(person, minlength=people)
    rate = Rate.stack([jackknife(wrong[members], trials[members]) for members in by.attribute.members])
    return rate if by is m.by[0] else rate.hidden()


def failures(m: Measured) -> Tables:
    for by in m.by:
        columns = {}
        if m.trials.failed is not None:
            rate = _sample_rates(m, by, m.trials.failed[:, None], m.trials.person >= 0)
            columns = {"failed_images": rate.errors, "images": rate.trials, **named("fta", rate.interval())}
        shown = (by.attribute.sizes >= MIN_PEOPLE) | (by is m.by[0])
        lost = np.where(shown, by.unscored, np.nan)[:, :, None]
        yield (
            "failures",
            by.table({}, **columns, unscored_genuine=lost[GENUINE], unscored_impostor=lost[IMPOSTOR]),
        )
    if m.searches:
        counts = {"suspect_pairs": m.searches.suspect_count, "unmatched_samples": len(m.searches.unmatched())}
        yield "data_checks", frame(method=m.method, **counts)


def identification(m: Measured) -> Tables:
    """Each probe searches all other references; as a stranger, it searches other people's only."""
    if not (found := m.searches):
        return
    complete = found.complete()
    mated, ranks = complete & np.isfinite(found.mate), found.ranks()
    if (
        not mated.any()
        or complete.sum() < 0.8 * np.count_nonzero(found.strangers)
        or (mated.sum() < 0.5 * np.isfinite(found.mate).sum())
    ):
        return
    points, thresholds = list(m.points), list(m.thresholds)
    if not m.development:  # a search meets many references, so it needs a stricter threshold of its own
        best = np.append(below_all(found.stranger[complete].min()), found.stranger[complete])
        weights = np.tile(np.arange(len(best)) > 0, (2, 1))
        points.append("fpir=0.01")
        thresholds.append(weighted_curve(best, weights, np.empty(0)).threshold("fmr=0.01"))
    at = {"operating_point": points, "threshold": m.trials.sign * np.array(thresholds)}
    gallery = {"enrolled_fingers": len(np.unique(m.trials.finger[m.trials.references]))}
    for by in m.by:
        misses = _sample_rates(m, by, ranks[:, None] > RANKS, mated)
        hits = {"errors": misses.errors, "trials": misses.trials, **misses.interval().complement()._asdict()}
        no_threshold = {"operating_point": "closed set", "threshold": np.nan}
        yield "identification", by.table(no_threshold, metric=[f"rank_{k}" for k in RANKS], **hits, **gallery)
        for metric, errors, counts in (
            ("fpir", found.stranger[:, None] > thresholds, complete),
            ("fnir", (found.mate[:, None] <= thresholds) | (ranks[:, None] > 1), mated),
        ):
            rate = _sample_rates(m, by, errors, counts)
            yield "identification", by.table(at, metric=metric, **counted(rate), **gallery)


def remedies(m: Measured) -> Tables:
    """What two common fixes would cost each group."""
    sign, everybody = m.trials.sign, m.by[0]
    common = list(m.points).index(m.target) if m.target in m.points else None
    for by in m.by[1:]:
        fmr, fnmr = by.fmr[:, [OWN_TARGET]], by.fnmr[:, [OWN_TARGET]]
        own = np.where(np.isnan(fmr.value), np.nan, by.tally.thresholds[:, [OWN_TARGET]])
        before = [np.nan if common is None else rate.value[:, [common]] for rate in (by.fmr, by.fnmr)]
        after = fnmr.interval().times(np.where(np.isnan(own), np.nan, 1))
        yield (
            "group_thresholds",
            by.table(
                {"operating_point": m.target},
                resolved=resolved(m.target, fmr.trials, 0),
                common_threshold=np.nan if common is None else sign * m.thresholds[common],
                common_fmr=before[0],
                common_fnmr=before[1],
                threshold=sign * own,
                **named("fmr", fmr.interval()),
                **named("fnmr", after),
                fnmr_change=after.value - before[1],
            ),
        )
    ends = np.sort(sign * everybody.tally.thresholds[0, BAND])
    for by in m.by:
        rates = by.tally.genuine_between(*_band(by)), by.tally.fmr(_band(by))
        genuine, impostor = ((rate if by is everybody else rate.hidden()).interval() for rate in rates)
        base = by.base_rate[:, None]
        yield (
            "referrals",
            by.table(
                {"band_from": ends[0], "band_to": ends[1]},
                **named("referred", total(genuine.times(base), impostor.times(1 - base))),
                **named("genuine_referred", genuine),
                **named("impostor_referred", impostor),
                fmr_left=by.fmr.value[:, BAND].min(axis=1, keepdims=True),
                fnmr_left=by.fnmr.value[:, BAND].min(axis=1, keepdims=True),
            ),
        )


def _band(by: Grouped) -> tuple[int, int]:
    columns = by.tally.thresholds.shape[1]
    return columns + BAND[0], columns + BAND[1]


def distributions(m: Measured) -> Tables:
    """Curves, histograms and summaries of the scores."""
    sign, whole = m.trials.sign, m.by[0].curves[0]
    thresholds = np.sort(m.sweep[len(m.points) :])
    edges = np.linspace(whole.quantiles(IMPOSTOR, [1e-4])[0], whole.quantiles(GENUINE, [0.999])[0], 61)
    edges = np.linspace(min(edges[0], whole.quantiles(GENUINE, [1e-3])[0]), max(edges[[0, -1]]), 61)
    shares = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}
    for by in m.by:
        fmr, fnmr = group_curves(by, thresholds)
        yield "curves", by.table({}, threshold=sign * thresholds, fmr=fmr, fnmr=fnmr)
        for kind, name, rate in ((GENUINE, "genuine", by.fnmr), (IMPOSTOR, "impostor", by.fmr)):
            shown = np.where(np.isnan(rate.value[:, :1]), np.nan, 1)
            mean, deviation = (np.array([c.moments[kind] for c in by.curves]) * shown).T[:, :, None]
            points = sign * shown * np.array([c.quantiles(kind, list(shares.values())) for c in by.curves])
            quantiles = dict(zip(shares, points.T[::sign, :, None], strict=True))
            yield "score_summary", by.table({}, kind=name, mean=sign * mean, sd=deviation, **quantiles)
    for kind, name in ((GENUINE, "genuine"), (IMPOSTOR, "impostor")):
        below = np.interp(edges, whole.thresholds, whole.below[kind]) / whole.totals[kind]
        below[[0, -1]] = 0, 1  # the outer bins take the tails
        middles = sign * (edges[1:] + edges[:-1]) / 2
        yield "score_histogram", frame(method=m.method, kind=name, score=middles, share=np.diff(below))


def group_curves(by: Grouped, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """FMR and FNMR [group, threshold]; undefined for the groups whose rates are not shown."""
    fmr, fnmr = np.array([curve.rates(thresholds) for curve in by.curves]).transpose(1, 0, 2)
    return fmr + 0 * by.fmr.value[:, :1], fnmr + 0 * by.fnmr.value[:, :1]

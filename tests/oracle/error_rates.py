"""The tables of counts and error rates. Each function gives one method's rows."""

from itertools import combinations_with_replacement

from oracle import fitted, intervals
from oracle.counting import FEWEST_PEOPLE, is_scored, people_in, rate, share
from oracle.intervals import EMPTY, estimate, group_interval, interval, limits, outcomes


def cohort(labels):
    for attribute, label in labels.items():
        groups = list(label.values())
        for group in set(groups):
            yield {
                "attribute": attribute,
                "group": group,
                "subjects": groups.count(group),
                "share": share(groups.count(group), len(groups)),
                "under_10_percent": 10 * groups.count(group) < len(groups),
                "has_rates": groups.count(group) >= FEWEST_PEOPLE,
            }


def performance(method):
    everybody = method.everybody
    eer_threshold = everybody.threshold("eer")
    row = {
        "genuine": len(everybody.genuine),
        "impostor": len(everybody.impostor),
        "failed_images": None if method.failed is None else len(method.failed),
        "eer": everybody.half_total_error(eer_threshold),
        "eer_threshold": method.shown(eer_threshold),
        "subjects": len(method.subjects),
        "unscored_genuine": everybody.unscored_genuine,
        "unscored_impostor": everybody.unscored_impostor,
        "same_person_pairs": len(method.apart),
    }
    row |= limits(fitted.eer_interval(everybody), "eer")
    for point, threshold in method.thresholds.items():
        kind, _, target = point.partition("=")
        for metric in {"eer": (), "fmr": ["fnmr"], "fnmr": ["fmr"], "threshold": ["fmr", "fnmr"]}[kind]:
            column = f"{metric}_at_{kind}_{target}"
            row[column] = getattr(everybody, metric)(threshold).value
            if method.development or kind == "threshold":
                row |= limits(group_interval(everybody, metric, threshold), column)
            else:
                row |= limits(fitted.at_target_interval(everybody, point), column)
    if method.development:
        development = method.development.everybody
        row["development_genuine"] = len(development.genuine)
        row["development_impostor"] = len(development.impostor)
        row["development_eer"] = development.half_total_error(development.threshold("eer"))
        row |= limits(fitted.eer_interval(development), "development_eer")
        if "eer" in method.thresholds:
            row["hter"] = everybody.half_total_error(method.thresholds["eer"])
            row |= limits(hter_interval(everybody, method.thresholds["eer"]), "hter")
    yield row


def hter_interval(group, threshold):
    return intervals.mixture(0.5, *(group_interval(group, metric, threshold) for metric in ("fmr", "fnmr")))


def same_person_interval(comparisons, threshold):
    looser = intervals.looser_threshold(comparisons.everybody, "fmr", threshold)
    own, loose = (estimate(outcomes(comparisons.apart, each)) for each in (threshold, looser))
    return interval(own and intervals.with_looser(own, loose))


def operating_points(method):
    for comparisons in filter(None, [method.development, method]):
        everybody = comparisons.everybody
        for point, threshold in method.thresholds.items():
            rejected = everybody.false_non_matches(threshold) + everybody.unscored_genuine
            own_matches = sum(pair.score > threshold for pair in comparisons.apart)
            yield method.at(point) | {
                "split": comparisons.split.name,
                "resolved": method.fitted_on.resolves(point),
                "false_matches": everybody.false_matches(threshold),
                "false_non_matches": everybody.false_non_matches(threshold),
                "fmr": everybody.fmr(threshold).value,
                "fnmr": everybody.fnmr(threshold).value,
                "hter": everybody.half_total_error(threshold),
                "fnmr_with_failures": share(rejected, len(everybody.genuine) + everybody.unscored_genuine),
                "same_person_match_rate": share(own_matches, len(comparisons.apart)),
                **limits(group_interval(everybody, "fmr", threshold), "fmr"),
                **limits(group_interval(everybody, "fnmr", threshold), "fnmr"),
                **limits(hter_interval(everybody, threshold), "hter"),
                **limits(same_person_interval(comparisons, threshold), "same_person_match_rate"),
            }


def groups(method):
    for group in method.groups:
        for point, threshold in method.thresholds.items():
            for metric in ("fmr", "fnmr"):
                row = {"metric": metric} | getattr(group, metric)(threshold)._asdict()
                found = intervals.group_estimate(group, metric, threshold)
                row |= limits(interval(found)) | {"effective_trials": None, "pair_share": None}
                if row["value"] is not None:
                    row["effective_trials"] = found.upper_size
                    row["pair_share"] = intervals.pair_share(found) if metric == "fmr" else None
                yield group.key | method.at(point) | row


def group_eer(method):
    for group in method.groups:
        row = {"threshold": None, "eer": None}
        if group.has_rates:
            threshold = group.threshold("eer")
            row = {"threshold": method.shown(threshold), "eer": group.half_total_error(threshold)}
        yield group.key | row | limits(fitted.eer_interval(group), "eer")


def group_pairs(method):
    scored = [pair for pair in method.impostor if is_scored(pair)]
    for attribute, groups in method.attributes.items():
        label = method.labels[attribute]
        for group, versus in combinations_with_replacement(groups, 2):
            names = {group.name, versus.name}
            pairs = [pair for pair in scored if {label[pair.one], label[pair.other]} == names]
            may_show = group.may_show(people_in(pairs)) and versus.may_show(people_in(pairs))
            key = {"attribute": attribute, "group": group.name, "versus": versus.name, "metric": "fmr"}
            for point, threshold in method.thresholds.items():
                errors = sum(pair.score > threshold for pair in pairs)
                row = rate(errors, len(pairs), may_show)._asdict()
                found = between_groups(method, pairs, group, versus, threshold) if may_show else EMPTY
                yield key | method.at(point) | row | limits(found)


def between_groups(method, pairs, group, versus, threshold):
    """In step 5, G counts the people of the smaller side."""
    lender = group if group is versus else method.everybody
    looser = intervals.looser_threshold(lender, "fmr", threshold)
    people = min(len(people_in(pairs) & side.members) for side in (group, versus))
    own, loose = (
        estimate(outcomes(pairs, t), True, people, method.case.pairs_known) for t in (threshold, looser)
    )
    return interval(intervals.with_looser(own, loose))


def failures(method):
    for group in method.groups:
        row = {}
        if method.failed is not None:
            images = {i for i in method.images if method.matcher.samples[i].subject in group.members}
            failed = len(images & method.failed)
            row = {"failed_images": failed, "images": len(images), "fta": share(failed, len(images))}
            owners = [(method.matcher.samples[i].subject, i in method.failed) for i in images]
            row |= limits(interval(estimate([(who, who, wrong) for who, wrong in owners])), "fta")
        row["unscored_genuine"] = group.unscored_genuine
        row["unscored_impostor"] = group.unscored_impostor
        yield group.key | (row if group.may_show(group.members) else dict.fromkeys(row))


def group_thresholds(method):
    """The first fix: each group gets the threshold that meets the FMR target on its own pairs."""
    point = method.settings.main_point
    if not point.startswith("fmr="):
        point = "fmr=0.001"
    common = method.thresholds.get(point)
    for group in method.groups[1:]:
        row = dict.fromkeys(["threshold", "fmr", "fnmr", "common_fmr", "common_fnmr", "fnmr_change"])
        row |= limits(EMPTY, "fmr") | limits(EMPTY, "fnmr")
        if group.has_fmr:
            own = group.threshold(point)
            row["threshold"] = method.shown(own)
            row["fmr"] = group.fmr(own).value
            row["fnmr"] = group.fnmr(own).value
            row |= limits(group_interval(group, "fmr", own), "fmr")
            row |= limits(fitted.at_target_interval(group, point), "fnmr")
        if common is not None:
            row["common_fmr"] = group.fmr(common).value
            row["common_fnmr"] = group.fnmr(common).value
        if None not in (row["fnmr"], row["common_fnmr"]):
            row["fnmr_change"] = row["fnmr"] - row["common_fnmr"]
        row["operating_point"] = point
        row["resolved"] = group.resolves(point) and (group.has_fmr or point == "fmr=0")
        row["common_threshold"] = method.shown(common)
        yield group.key | row


def referral_limits(group, low, high):
    genuine, impostor = (
        [(pair.one, pair.other, low < pair.score <= high) for pair in pairs]
        for pairs in (group.genuine, group.impostor)
    )
    genuine = interval(estimate(genuine))
    impostor = interval(estimate(impostor, True, len(group.fmr_people), pairs_known=False))
    both = intervals.mixture(float(group.base_rate()), genuine, impostor) if group.has_rates else EMPTY
    return (
        limits(both, "referred") | limits(genuine, "genuine_referred") | limits(impostor, "impostor_referred")
    )


def referrals(method):
    """The second fix: scores between two thresholds go to a person."""
    low, high = sorted(method.fitted_on.threshold(point) for point in method.settings.referral_band)
    band_from, band_to = (high, low) if method.case.distances else (low, high)
    for group in method.groups:
        genuine = sum(low < pair.score <= high for pair in group.genuine)
        impostor = sum(low < pair.score <= high for pair in group.impostor)
        referred = group.genuine_weight * genuine + impostor
        decisions = group.genuine_weight * len(group.genuine) + len(group.impostor)
        yield (
            group.key
            | referral_limits(group, low, high)
            | {
                "band_from": method.shown(band_from),
                "band_to": method.shown(band_to),
                "referred": rate(referred, decisions, group.has_rates).value,
                "genuine_referred": rate(genuine, len(group.genuine), group.has_fnmr).value,
                "impostor_referred": rate(impostor, len(group.impostor), group.has_fmr).value,
                "fmr_left": group.fmr(high).value,
                "fnmr_left": group.fnmr(low).value,
            }
        )

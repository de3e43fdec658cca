"""The paper's tables, and the value of each claim.

Most cells repeat those of other tables. Limits, verdicts and the choice of the clearest row come from the
audit's own tables, which are checked in their own right.
"""

import math
import statistics
from itertools import combinations

from oracle.cells import OneOf, published_row, select
from oracle.counting import FEWEST_PEOPLE, UNKNOWN, share
from oracle.differentials import verdict
from oracle.ratios import quotient

ATTRIBUTES = ("age", "gender", "region")
METHODS = ("lbp", "mc", "pc", "sift")
TERMS = {
    "fmr": ("equalised_odds", "FGR (FMR)"),
    "fnmr": ("equalised_odds", "FIR (FNMR)"),
    "acceptance": ("statistical_parity", "acceptance"),
    "ppv": ("predictive_parity", "PPV"),
}


def paper_tables(study, methods, tables, published):
    settings, labels = methods[0].settings, methods[0].labels
    people = {subject: study.people[subject] for subject in labels["overall"]}
    values = [*cohort_values(methods[0], people), *accuracy_values(tables["performance"])]
    values += fairness_values(settings, published)
    return {
        "table1": list(table1(tables["performance"], settings, published)),
        "table2": list(gap_table(settings.strict_point, settings, tables, published)),
        "table3": list(gap_table(settings.zfir_point, settings, tables, published)),
        "score_moments": list(score_moments(tables["score_summary"], published)),
        "claims": [{"source": source, "claim": claim, "value": value} for source, claim, value in values],
    }


def table1(performance, settings, published):
    at_zfir = "fmr_at_" + settings.zfir_point.replace("=", "_")
    rates = ("eer", "fnmr_at_fmr_0.01", "fnmr_at_fmr_0.001", "fnmr_at_fmr_0", at_zfir)
    for row in performance:
        shown = published_row(published["performance"], method=row["method"])
        limits = {rate + end: shown[rate + end] for rate in rates for end in ("_low", "_high")}
        yield {
            name: row[name] for name in ("method", "genuine", "impostor", "failed_images", *rates)
        } | limits


def relative_gap(ratio, settings):
    if ratio is None:
        return None
    if settings.paper.get("gap_relative_to") == "larger":
        return 1 - quotient(1, ratio)
    return ratio - 1


def gap_table(point, settings, tables, published):
    for gap in select(tables["gaps"], operating_point=point):
        if gap["attribute"] not in ATTRIBUTES or gap["metric"] not in TERMS:
            continue
        key = {name: gap[name] for name in ("method", "operating_point", "attribute")}
        criterion, term = TERMS[gap["metric"]]
        shown = published_row(published["gaps"], **key, metric=gap["metric"])
        judged = published_row(tables["criteria"], **key, criterion=criterion, basis="observed")
        row = key | {"criterion": criterion, "metric": gap["metric"], "paper_term": term}
        row["gap"] = relative_gap(gap["ratio"], settings)
        row["gap_low"] = relative_gap(shown["ratio_low"], settings)
        row["gap_high"] = relative_gap(shown["ratio_high"], settings)
        row["gap_verdict"] = verdict(shown["ratio_low"], shown["ratio_high"], True, settings.band)
        row |= {
            name: gap[name] for name in ("highest", "lowest", "highest_value", "lowest_value", "difference")
        }
        row |= {name: shown[name] for name in ("difference_low", "difference_high")}
        levelled = published_row(tables["criteria"], **key, criterion=criterion, basis="equal_base_rate")
        row |= {"mainly": gap["mainly"], "equal_base_rate_verdict": levelled["verdict"]}
        yield row | {name: judged[name] for name in ("by_difference", "by_ratio", "verdict")}


def score_moments(summary, published):
    rows = [row for row in summary if row["attribute"] in ATTRIBUTES and row["sd"] is not None]
    for one, other in combinations(rows, 2):
        key = {name: one[name] for name in ("method", "attribute", "kind")}
        if not select([other], **key):
            continue
        if select(published["score_moments"], **key, group=other["group"], versus=one["group"]):
            one, other = other, one  # the order is free
        row = key | {"group": one["group"], "mean": one["mean"], "sd": one["sd"]}
        row |= {"versus": other["group"], "versus_mean": other["mean"], "versus_sd": other["sd"]}
        spread = math.sqrt(one["sd"] ** 2 + other["sd"] ** 2)
        yield row | {"separation": quotient(abs(one["mean"] - other["mean"]), spread)}


def cohort_values(first, people):
    yield "Figure 2", "Number of people", len(people)
    yield "Figure 2", "Number of images", len(first.images) if first.named else None
    for claim, attribute, group in (("men", "gender", "male"), ("Europeans", "region", "European")):
        groups = list(first.labels.get(attribute, {}).values())
        yield "Figure 2", f"Share of {claim}", share(groups.count(group), len(groups)) or None
    years = [person["age"] for person in people.values() if person.get("age") is not None]
    enough = len(years) >= FEWEST_PEOPLE
    yield "Figure 2", "Mean age", statistics.fmean(years) if enough else None
    yield (
        "Figure 2",
        "Third quartile of age",
        statistics.quantiles(years, method="inclusive")[2] if enough else None,
    )


def accuracy_values(performance):
    lbp = next(iter(select(performance, method="lbp")), {})
    yield "Table 1", "LBP is the least accurate method", lbp.get("eer")
    for target in ("0.001", "0.01"):
        yield "Table 1", f"LBP's FIR (FNMR) at FGR (FMR) {target}", lbp.get(f"fnmr_at_fmr_{target}")


def fairness_values(settings, published):
    names = [row["method"] for row in published["performance"]]
    names = [name for name in names if name in METHODS] or names
    tests, table2, table3, conflicts = (
        [row for row in published.get(table, []) if row["method"] in names]
        for table in ("differentials", "table2", "table3", "impossibility")
    )
    strict = select(tests, operating_point=settings.strict_point)
    zfir = select(tests, operating_point=settings.zfir_point)
    yield "Table 2", "Equalised odds fails", clearest_gap(table2, "equalised_odds")
    yield "Table 2", "Statistical parity fails", clearest_gap(table2, "statistical_parity")
    yield "Table 2", "Predictive parity holds", clearest_gap(table2, "predictive_parity")
    yield "Table 3", "Predictive parity fails", clearest_gap(table3, "predictive_parity")
    for name in ("mc", "pc"):
        found = ratios(select(strict, method=name, metric="fmr"), "female", "male")
        claim = f"Women's FGR (FMR) exceeds men's with {name.upper()}, as a relative gap"
        yield "Table 2", claim, relative_gap(found[0][1], settings) if found else None
    for source, rows, claim, group, versus in (
        ("Table 2", strict, "Old people do worse than young", "over 45", "up to 45"),
        ("Table 2", strict, "Non-Europeans do worse than Europeans", "non-European", "European"),
        ("Table 3", zfir, "Old people do worse than young", "over 45", "up to 45"),
        ("Table 3", zfir, "Women do worse than men", "female", "male"),
    ):
        for metric in ("fmr", "fnmr"):
            found = ratios(select(rows, metric=metric), group, versus)
            yield source, f"{claim}: {TERMS[metric][1]}", first_ranked(found)
    yield "Table 3", "Age and gender gaps exceed region gaps", share_wider_than_region(table3)
    yield (
        "Figure 3",
        "Young men do best",
        first_ranked(ratios(select(strict, metric="fnmr"), "up to 45, male")),
    )
    yield "Figure 3", "Old men do worst", first_ranked(ratios(select(strict, metric="fnmr"), "over 45, male"))
    for scale, name in (("absolute", "differences"), ("relative", "ratios")):
        tolerances = [row[scale] for row in select(conflicts, equal_base_rates=False)]
        least = min((tolerance for tolerance in tolerances if tolerance is not None), default=None)
        yield "Proposition 3.3.1", f"The three criteria cannot hold together, as {name}", least


def first_ranked(ranked):
    """Of (rank, value) pairs, any value that has the lowest rank."""
    best = min((rank for rank, _ in ranked), default=None)
    return OneOf([value for rank, value in ranked if rank == best]) if ranked else None


def clearest_gap(table, criterion):
    rows = [row for row in select(table, criterion=criterion) if row["gap"] is not None]
    return first_ranked([((-row["gap_low"], -row["gap"]), row["gap"]) for row in rows])


def ratios(tests, group, versus=None):
    """The group's rate over that of `versus`, or of any other stated group, ranked by p-value."""
    found = []
    for row in tests:
        values = {row["group"]: row["value"], row["versus"]: row["versus_value"]}
        if group in values and row["p_adjusted"] is not None:
            [other] = values.keys() - {group}
            if other == versus or (versus is None and other != UNKNOWN):
                found.append(((row["p_adjusted"], row["p_value"]), quotient(values[group], values[other])))
    return found


def share_wider_than_region(table):
    rows = [row for row in table if row["gap"] is not None]
    if {row["attribute"] for row in rows} != set(ATTRIBUTES):
        return None
    wider = []
    for region in select(rows, attribute="region"):
        others = select(rows, method=region["method"], metric=region["metric"])
        wider += [row["gap"] > region["gap"] for row in others if row is not region]
    return share(sum(wider), len(wider))

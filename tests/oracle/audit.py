"""Every table of an audit, as the docs define it."""

from oracle import (
    captures,
    coarse,
    concentration,
    differentials,
    distributions,
    error_rates,
    fairness,
    impossibility,
    paired,
    paper,
    searches,
    strata,
)
from oracle.counting import Method, label_people, settings_of, subjects_in

FROM_PAIRS = (
    error_rates.performance,
    error_rates.operating_points,
    error_rates.groups,
    error_rates.group_eer,
    error_rates.group_pairs,
    error_rates.failures,
    error_rates.group_thresholds,
    error_rates.referrals,
    distributions.score_summary,
    searches.identification,
    captures.error_vs_discard,
    captures.doubtful_images,
    fairness.parity,
    fairness.conditional_disparity,
)
# These also read the audit's own limits, shuffled values, binned quantiles, or way of breaking a tie.
WITH_PUBLISHED = (
    distributions.curves,
    distributions.score_histogram,
    fairness.gaps,
    fairness.criteria,
    fairness.indices,
    impossibility.sweep,
    impossibility.impossibility,
    searches.suspect_pairs,
    searches.unmatched_samples,
    searches.data_checks,
    concentration.concentration,
    concentration.error_makers,
)


def methods_of(study):
    settings = settings_of(study.case)
    if study.case.paper:
        study = study._replace(matchers=[matcher._replace(captures=None) for matcher in study.matchers])
    subjects = set().union(*(subjects_in(matcher, matcher.splits[-1]) for matcher in study.matchers))
    labels = label_people(study, subjects, settings)
    return [Method(study.case, matcher, labels, settings) for matcher in study.matchers]


def slow_audit(study, published):
    """The tables, by name, and the gate's status."""
    methods = methods_of(study)
    settings = methods[0].settings
    tables = {"cohort": list(error_rates.cohort(methods[0].labels))}
    tables["quality"] = list(captures.quality(methods[0]))
    for table in FROM_PAIRS:
        tables[table.__name__] = rows_of(table, methods)
    for table in WITH_PUBLISHED:
        tables[table.__name__] = rows_of(table, methods, published)
    tables["differentials"] = list(differentials.differentials(methods, settings, published))
    stratified = {method: dict(strata.stratified(method, study.people)) for method in methods}
    tables["all_strata"] = rows_of(strata.all_strata, methods, stratified)
    tables["adjusted"] = list(strata.adjusted(methods, stratified, published))
    if len(methods) > 1:
        tables["comparisons"] = list(paired.comparisons(methods, published))
        tables["ranking"] = list(paired.ranking(methods))
    status = 0
    if settings.max_ratio is not None:
        tables["gate"] = list(differentials.gate(tables["differentials"], settings, published))
        status = differentials.gate_status(tables["gate"], methods)
    if study.case.paper:
        tables |= paper.paper_tables(study, methods, tables, published)
    return coarse.loosen(tables) if study.case.coarse else tables, status


def rows_of(table, methods, *others):
    return [{"method": method.name} | row for method in methods for row in table(method, *others)]

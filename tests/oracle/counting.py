"""People into groups, pairs into rates, and operating points into thresholds."""

import math
from bisect import bisect_left, bisect_right
from collections import namedtuple
from fractions import Fraction
from functools import cached_property
from types import SimpleNamespace

from oracle.cases import DEFAULTS, PROTOCOLS, pairs_of
from oracle.cells import Between

FEWEST_PEOPLE = 3
OVERALL = "overall"
UNKNOWN = "unknown"

Rate = namedtuple("Rate", "errors trials value")
WITHHELD = Rate(None, None, None)


def exact(number):
    """0.01 as the user wrote it, and not as the nearest float."""
    return Fraction(str(number))


def share(part, whole):
    return Fraction(part) / whole if whole else None


def settings_of(case):
    settings = SimpleNamespace(**DEFAULTS | case.settings)
    if case.paper:
        settings.strict_point = settings.paper.get("strict_point", "fmr=0.001")
        settings.zfir_point = settings.paper.get("zfir_point", "fnmr=0.001")
        settings.operating_points = ("eer", "fmr=0.01", "fmr=0.001", "fmr=0", settings.zfir_point)
        settings.findings_point = settings.strict_point
        settings.age_cuts = (45,)
        settings.threshold = None
        settings.adjust_for = ()
        settings.same_person_impostors = True
    points = list(settings.operating_points)
    usual = "fmr=0.001" if "fmr=0.001" in points else points[0]
    if settings.threshold is not None:
        usual = f"threshold={settings.threshold:g}"
        points.append(usual)
    settings.main_point = settings.findings_point or usual
    settings.points = list(dict.fromkeys([*points, settings.main_point]))
    return settings


def age_group(age, cuts):
    if age <= cuts[0]:
        return f"up to {cuts[0]:g}"
    if age > cuts[-1]:
        return f"over {cuts[-1]:g}"
    return f"over {max(cut for cut in cuts if cut < age):g} to {min(cut for cut in cuts if cut >= age):g}"


def group_of(attribute, value, settings, paper):
    if value is None:
        return UNKNOWN
    if attribute == "age":
        return age_group(value, settings.age_cuts)
    if attribute == "region" and paper:
        return "European" if value in ("European", "Europe") else "non-European"
    return value


def label_people(study, subjects, settings):
    """For each attribute, each person's group."""
    labels = {OVERALL: dict.fromkeys(subjects, "all")}
    for attribute in study.case.attributes:
        values = {subject: study.people[subject][attribute] for subject in subjects}
        labels[attribute] = {s: group_of(attribute, values[s], settings, study.case.paper) for s in subjects}
    for crossed in settings.intersections:
        if all(attribute in labels for attribute in crossed):
            parts = {subject: [labels[attribute][subject] for attribute in crossed] for subject in subjects}
            names = {s: UNKNOWN if UNKNOWN in parts[s] else ", ".join(parts[s]) for s in subjects}
            labels[" x ".join(crossed)] = names
    return labels


def subjects_in(matcher, split):
    return {matcher.samples[row].subject for row in split.references | split.probes}


def turned(pair):
    return pair._replace(reference=pair.probe, probe=pair.reference, one=pair.other, other=pair.one)


def is_scored(pair):
    return not math.isnan(pair.score)


class Comparisons:
    """One method on one split. Distances are negated here, so that higher always means more alike."""

    def __init__(self, case, matcher, split, settings):
        self.case, self.matcher, self.split, self.settings = case, matcher, split, settings
        self.sign = -1 if case.distances else 1
        self.unordered = split.order == "unordered"
        self.subjects = subjects_in(matcher, split)
        self.images = split.references | split.probes
        self.failed = matcher.failed & self.images if case.form in PROTOCOLS else None
        self.named = case.form not in ("list of fingers", "list of labels")
        self.pairs = [pair._replace(score=self.sign * pair.score) for pair in pairs_of(matcher, split)]
        self.genuine = [pair for pair in self.pairs if pair.genuine]
        self.impostor = [pair for pair in self.pairs if not pair.genuine]
        self.apart = []
        if not settings.same_person_impostors:
            self.apart = [pair for pair in self.impostor if pair.one == pair.other and is_scored(pair)]
            self.impostor = [pair for pair in self.impostor if pair.one != pair.other]
        self.everybody = Group(self, OVERALL, "all", self.subjects)

    def shown(self, threshold):
        """A threshold in the matcher's units. The docs leave open how far below all scores the lowest is."""
        if not isinstance(threshold, BelowAll):
            return None if threshold is None else self.sign * threshold
        return Between(*sorted([self.sign * threshold, self.sign * (threshold - 1)]))


class BelowAll(float):
    """The candidate threshold that accepts every pair."""


class Group:
    def __init__(self, comparisons, attribute, name, members):
        self.attribute, self.name, self.members = attribute, name, members
        self.case, self.sign = comparisons.case, comparisons.sign
        self.estimates = {}  # kept by `intervals.group_estimate`
        genuine = [pair for pair in comparisons.genuine if pair.other in members]
        impostor = comparisons.impostor
        self.genuine_weight = 1
        self.by_probe = attribute != OVERALL and comparisons.settings.impostor_group == "probe"
        if not self.by_probe:
            impostor = [pair for pair in impostor if pair.one in members and pair.other in members]
        else:
            if comparisons.unordered:
                impostor = impostor + [turned(pair) for pair in impostor]
                self.genuine_weight = 2  # or the base rate would be halved
            impostor = [pair for pair in impostor if pair.other in members]
        self.genuine = [pair for pair in genuine if is_scored(pair)]
        self.impostor = [pair for pair in impostor if is_scored(pair)]
        self.unscored_genuine = len(genuine) - len(self.genuine)
        self.unscored_impostor = len(impostor) - len(self.impostor)
        self.genuine_scores = sorted(pair.score for pair in self.genuine)
        self.impostor_scores = sorted(pair.score for pair in self.impostor)
        self.has_fnmr = self.may_show(people_in(self.genuine))
        self.fmr_people = {p.other for p in self.impostor} if self.by_probe else people_in(self.impostor)
        self.has_fmr = self.may_show(self.fmr_people)
        self.has_rates = self.has_fmr and self.has_fnmr
        self.key = {"attribute": attribute, "group": name, "subjects": len(members)}

    def may_show(self, people):
        return self.attribute == OVERALL or len(people & self.members) >= FEWEST_PEOPLE

    def false_matches(self, threshold):
        return len(self.impostor) - bisect_right(self.impostor_scores, threshold)

    def false_non_matches(self, threshold):
        return bisect_right(self.genuine_scores, threshold)

    def fmr(self, threshold):
        return rate(self.false_matches(threshold), len(self.impostor), self.has_fmr)

    def fnmr(self, threshold):
        return rate(self.false_non_matches(threshold), len(self.genuine), self.has_fnmr)

    def base_rate(self):
        genuine = self.genuine_weight * len(self.genuine)
        return Fraction(genuine, genuine + len(self.impostor))

    @cached_property
    def candidates(self):
        scores = sorted({*self.genuine_scores, *self.impostor_scores})
        return [BelowAll(math.nextafter(scores[0], -math.inf)), *scores]

    def threshold(self, point):
        kind, _, target = point.partition("=")
        if kind == "threshold":
            return self.sign * float(target)
        if kind == "fmr":
            allowed = exact(target) * len(self.impostor)
            return min(t for t in self.candidates if self.false_matches(t) <= allowed)
        if kind == "fnmr":
            allowed = exact(target) * len(self.genuine)
            return max(t for t in self.candidates if self.false_non_matches(t) <= allowed)
        return min(self.candidates, key=lambda t: (self.imbalance(t), t))

    def loosest(self, metric, most):
        """The farthest threshold with at most so many errors of one kind."""
        errors = self.false_matches if metric == "fmr" else self.false_non_matches
        ordered = self.candidates if metric == "fmr" else self.candidates[::-1]
        return ordered[bisect_left(ordered, True, key=lambda threshold: errors(threshold) <= most)]

    def imbalance(self, threshold):
        """|FMR - FNMR|, times both numbers of trials so that it stays whole."""
        false_matches, false_non_matches = self.false_matches(threshold), self.false_non_matches(threshold)
        return abs(false_matches * len(self.genuine) - false_non_matches * len(self.impostor))

    def half_total_error(self, threshold):
        return (self.fmr(threshold).value + self.fnmr(threshold).value) / 2

    def resolves(self, point):
        kind, _, target = point.partition("=")
        if kind not in ("fmr", "fnmr") or exact(target) == 0:
            return True
        return len(self.impostor if kind == "fmr" else self.genuine) >= 1 / exact(target)


def people_in(pairs):
    return {pair.one for pair in pairs} | {pair.other for pair in pairs}


def rate(errors, trials, may_show=True):
    if trials and not may_show:
        return WITHHELD
    return Rate(errors, trials, share(errors, trials))


class Method(Comparisons):
    """A method's evaluation split, with its groups and the thresholds of its first split."""

    def __init__(self, case, matcher, labels, settings):
        super().__init__(case, matcher, matcher.splits[-1], settings)
        self.name, self.labels = matcher.name, labels
        self.development = None
        if len(matcher.splits) > 1:
            self.development = Comparisons(case, matcher, matcher.splits[0], settings)
        self.fitted_on = (self.development or self).everybody
        self.thresholds = {point: self.fitted_on.threshold(point) for point in settings.points}
        self.attributes = {a: self.groups_by(a, labels[a]) for a in labels if a != OVERALL}
        self.groups = [self.everybody, *(group for groups in self.attributes.values() for group in groups)]

    def groups_by(self, attribute, label):
        groups = []
        for name in sorted({label[subject] for subject in self.subjects}):
            members = {subject for subject in self.subjects if label[subject] == name}
            groups.append(Group(self, attribute, name, members))
        return groups

    def group(self, attribute, name):
        return next((group for group in self.attributes[attribute] if group.name == name), None)

    def is_compared(self, attribute, name):
        group = self.group(attribute, name)
        return group is not None and len(group.members) >= FEWEST_PEOPLE

    def at(self, point):
        return {"operating_point": point, "threshold": self.shown(self.thresholds[point])}

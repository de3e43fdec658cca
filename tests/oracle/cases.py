"""Small studies: people, samples, scores, and the pairs that each protocol compares."""

import math
import random
from collections import namedtuple
from dataclasses import dataclass, field

Sample = namedtuple("Sample", "subject finger number")
# `reference` and `probe` are rows of the samples, and `one` and `other` are their people.
Pair = namedtuple("Pair", "reference probe one other genuine score")
Split = namedtuple("Split", "name references probes impostors order left_out", defaults=[()])
Capture = namedtuple("Capture", "quality sharpness contrast saturation turned doubtful")
Matcher = namedtuple("Matcher", "name samples scores failed splits captures", defaults=[None])
Study = namedtuple("Study", "case people matchers")

MATRICES = ("symmetric", "upper", "lower", "asymmetric")
PROTOCOLS = ("full", "fvc", "cross-session", "ordered with self", "development")
LISTS = (
    "list",
    "list of both directions",
    "list across sessions",
    "list within groups",
    "list of fingers",
    "list of labels",
)
# Each is dealt out in turn and then shuffled, so small studies have tiny groups too.
ATTRIBUTES = {
    "gender": ("female", "male", "male", "female", "male"),
    "age": (23, 61, 45, 46, 38, 70, 30),
    "region": ("Europe", "Asia", "Europe", "Africa", "European", "Europe", "Asia"),
    "site": ("north", "south", "west"),
}
# Columns that are adjusted for and not audited. Each says whose it is, and draws a value.
COLUMNS = {
    "hand": ("person", lambda rng: rng.choice(("left", "right", "right"))),
    "weight": ("person", lambda rng: rng.uniform(50, 110)),
    "sensor": ("sample", lambda rng: rng.choice(("old", "new"))),
    "warmth": ("sample", lambda rng: rng.uniform(15, 35)),
    "room": ("pair", lambda rng: rng.choice(("hall", "office", "gate"))),
    "days": ("pair", lambda rng: float(rng.randrange(400))),
}
DEFAULTS = {
    "operating_points": ("eer", "fmr=0.01", "fmr=0.001", "fnmr=0.001"),
    "threshold": None,
    "findings_point": None,
    "intersections": (("age", "gender"),),
    "age_cuts": (45,),
    "same_person_impostors": False,
    "impostor_group": "both",
    "band": (0.8, 1.25),
    "tolerance": 0.01,
    "referral_band": ("fmr=0.01", "fmr=0.001"),
    "max_ratio": None,
    "baseline": None,
    "adjust_for": (),
    "cuts": {},
    "paper": {},
}


@dataclass(frozen=True)
class Case:
    form: str = "symmetric"
    seed: int = 0
    people: int = 12
    fingers: int = 2
    samples: int = 2
    ragged: bool = False  # some samples were never taken
    attributes: tuple = ("gender",)
    unknown: int = 0  # people with a blank, in each attribute
    oldest: int = 0  # people of 90
    separation: float = 2.0  # of genuine from impostor scores, in standard deviations
    bias: float = 0.0  # how much worse the matcher is for women
    steps: int = 64  # scores are multiples of 1 / steps, so few steps give many ties
    failed_images: int = 0
    failed_pairs: float = 0.0
    mislabelled: bool = False  # two people share a finger
    own_fingers: float = 0.7  # how alike one person's different fingers are
    goats: int = 0  # women whose own samples do not match
    wolves: int = 0  # women who match everybody
    twins: int = 0  # pairs of men who match each other
    blanks: float = 0.0  # the share of empty cells in COLUMNS
    distances: bool = False
    single_precision: bool = False
    methods: tuple = ("mc",)
    absent: int = 0  # people whom the later methods lack, women first
    streamed: bool = False
    coarse: bool = False  # so few bins that quantiles are approximate
    shuffled: bool = True  # or else as if there were too many people to shuffle
    pairs_known: bool = True  # or else as if there were too many pairs of people to count
    grades: int = 0  # levels of quality, so few give many ties; with none, the images are not known
    ungraded: float = 0.1  # the share of images without a quality, besides those that failed
    doubtful: float = 0.1  # the share of images on the review list
    paper: bool = False
    settings: dict = field(default_factory=dict)


def make_study(case):
    rng = random.Random(case.seed)
    people = make_people(case, rng)
    matchers = []
    women_first = sorted(people, key=lambda subject: people[subject].get("gender") != "female")
    for name in case.methods:
        subjects = sorted(women_first[case.absent if matchers else 0 :])
        matchers.append(make_matcher(name, case, subjects, people, rng))
    if case.grades:
        matchers = [each._replace(captures=make_captures(case, each, matchers[0])) for each in matchers]
    return Study(case, people, matchers)


def make_captures(case, matcher, first):
    """Every method has the same for one sample. Only the first method's failures always lack a grade."""
    failed = {first.samples[row] for row in first.failed}
    captures = []
    for sample in matcher.samples:
        rng = random.Random(f"{case.seed} {sample}")
        measures = [
            rng.randrange(case.grades) / case.grades,
            300 * rng.random(),
            rng.random(),
            rng.random() ** 9,
        ]
        if rng.random() < case.ungraded or sample in failed:
            measures = [math.nan] * 4
        captures.append(Capture(*measures, turned=rng.random() < 0.2, doubtful=rng.random() < case.doubtful))
    return captures


def columns_of(case, whose):
    return [name for name in case.settings.get("adjust_for", ()) if COLUMNS.get(name, [None])[0] == whose]


def cell_of(case, column, owner):
    """In one of COLUMNS, the value of a subject, a sample, or a tuple of two samples."""
    rng = random.Random(f"{case.seed} {column} {owner}")
    return None if rng.random() < case.blanks else COLUMNS[column][1](rng)


def make_people(case, rng):
    people = {f"p{i:03}": {} for i in range(case.people)}
    for attribute in case.attributes:
        usual = ATTRIBUTES[attribute]
        values = [usual[i % len(usual)] for i in range(case.people - case.unknown)] + [None] * case.unknown
        rng.shuffle(values)
        for person, value in zip(people.values(), values, strict=True):
            person[attribute] = value
    for person in list(people.values())[: case.oldest]:
        person["age"] = 90
    for subject, person in people.items():
        person |= {column: cell_of(case, column, subject) for column in columns_of(case, "person")}
    return people


def make_matcher(name, case, subjects, people, rng):
    samples = []
    for subject in subjects:
        for finger in range(case.fingers):
            for number in range(case.samples):
                if not case.ragged or rng.random() > 0.15:
                    samples.append(Sample(subject, finger, number))
    failed = set(rng.sample(range(len(samples)), case.failed_images))
    splits = make_splits(case.form, samples, people)
    scores = make_scores(case, samples, splits, failed, people, rng)
    return Matcher(name, samples, scores, failed, splits)


def make_splits(form, samples, people):
    every = set(range(len(samples)))
    first = {row for row in every if samples[row].number == 0}
    if form == "fvc":
        return [Split("all", every, every, first, "unordered")]
    if form in ("cross-session", "list across sessions"):
        return [Split("all", first, every - first, every, "ordered")]
    if form == "ordered with self":
        return [Split("all", every, every, every, "ordered_with_self")]
    if form == "development":
        early = {row for row in every if int(samples[row].subject[1:]) % 3 == 0}
        late = every - early
        return [
            Split("development", early, early, every, "unordered"),
            Split("evaluation", late, late, every, "unordered"),
        ]
    if form == "list within groups":
        gender = [people[sample.subject].get("gender") for sample in samples]
        across = {(i, j) for i in every for j in every if gender[i] != gender[j] and (i + 2 * j) % 7}
        return [Split("all", every, every, every, "ordered", across)]
    if form in ("asymmetric", "list of both directions", "list of fingers", "list of labels"):
        return [Split("all", every, every, every, "ordered")]
    return [Split("all", every, every, every, "unordered")]


def same_finger(one, other):
    return (one.subject, one.finger) == (other.subject, other.finger)


def compared(split, samples):
    """The (reference, probe) rows of a split."""
    for reference in sorted(split.references):
        for probe in sorted(split.probes):
            if split.order == "unordered" and reference >= probe:
                continue
            if split.order == "ordered" and reference == probe:
                continue
            if (reference, probe) in split.left_out:
                continue
            marked = reference in split.impostors and probe in split.impostors
            if marked or same_finger(samples[reference], samples[probe]):
                yield reference, probe


def make_scores(case, samples, splits, failed, people, rng):
    """The score of each pair that is compared, in the matcher's own units."""
    women = {subject for subject in people if people[subject].get("gender") == "female"}
    goat = {subject: rng.gauss(0, 0.3) for subject in people}
    goats, wolves = sorted(women)[: case.goats], sorted(women, reverse=True)[: case.wolves]
    men = sorted(set(people) - women)
    twins = [set(men[2 * i : 2 * i + 2]) for i in range(case.twins)]
    scores = {}
    for split in splits:
        for reference, probe in compared(split, samples):
            one, other = samples[reference], samples[probe]
            bias = case.bias * (one.subject in women and other.subject in women)
            if same_finger(one, other):
                score = rng.gauss(case.separation + goat[one.subject] - bias, 1)
            elif case.mislabelled and same_finger(one, samples[0]) and same_finger(other, samples[-1]):
                score = rng.gauss(case.separation + 4, 1)
            else:
                score = rng.gauss(bias + case.own_fingers * (one.subject == other.subject), 1)
            both = {one.subject, other.subject}
            if same_finger(one, other):
                score -= 4 * (one.subject in goats)
            else:
                score += 4 * (both in twins) + 2 * any(wolf in both for wolf in wolves)
            score = round(score * case.steps) / case.steps
            if reference in failed or probe in failed or rng.random() < case.failed_pairs:
                score = math.nan
            scores[reference, probe] = 10 - score if case.distances else score
    return scores


def pairs_of(matcher, split):
    pairs = []
    for reference, probe in compared(split, matcher.samples):
        one, other = matcher.samples[reference], matcher.samples[probe]
        score = matcher.scores[reference, probe]
        pairs.append(Pair(reference, probe, one.subject, other.subject, same_finger(one, other), score))
    return pairs


def can_be_audited(study):
    """Each split needs scores of both kinds."""
    for matcher in study.matchers:
        for split in matcher.splits:
            scored = [pair for pair in pairs_of(matcher, split) if not math.isnan(pair.score)]
            if not any(pair.genuine for pair in scored) or all(pair.one == pair.other for pair in scored):
                return False
    return True

"""A list of comparisons, as each method's trials and an account of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import Chunk, Direction, direction_of_list
from veinaudit.comparisons.scores import rows as judge
from veinaudit.comparisons.scores.accounts import Account
from veinaudit.comparisons.scores.columns import Meaning, find_meaning, side_cells
from veinaudit.comparisons.scores.doubts import (
    refuse_hidden_fingers,
    refuse_hidden_methods,
    refuse_two_spellings,
)
from veinaudit.comparisons.scores.evidence import refuse_failure_code
from veinaudit.comparisons.scores.formats import NONE, Inputs, ScoreFile, ScoreFormat
from veinaudit.comparisons.scores.guesses import require_header
from veinaudit.comparisons.scores.identifiers import refuse_finger_ids
from veinaudit.comparisons.scores.labels import is_inverted, parse_labels
from veinaudit.comparisons.scores.sides import Sides, find_sides
from veinaudit.comparisons.scores.values import Values, read_values
from veinaudit.comparisons.trials import Trials, listed_trials
from veinaudit.datasets.tables import Table
from veinaudit.errors import InputError
from veinaudit.outcomes import Note, Topic

NO_PEOPLE = Note(
    "The scores name no people, so there are no intervals or groups: pairs that share a person are not "
    "independent, and nothing says which those are. Only overall rates and curves are given."
)
BY_SUBJECTS = Note("The scores come with no fingers or labels, so equal subjects are taken to mean genuine.")
NUMBERED_APART = Note(
    "Each side numbers its own samples: equal names score as two samples do.", Topic.READING
)
NOT_SAMPLES = Note(
    "Pairs of names recur with other scores, so the names are not single samples.", Topic.READING
)
INVERTED = Note(
    "The label is read the other way round, since all different people have its yes.", Topic.READING
)
DIRECTIONS = {
    True: Note("Each pair is listed one way round, and stands for both directions.", Topic.READING),
    False: Note("Each pair counts in the direction in which it is listed.", Topic.READING),
}


@dataclass(frozen=True)
class _Judged:
    """What is known of the rows, whatever the method."""

    sides: Sides
    genuine: np.ndarray
    contradictory: np.ndarray
    named: tuple[bool, bool]  # whether the references, and the probes, are single samples
    pair_columns: pd.DataFrame


def list_trials(tables: list[Table], inputs: Inputs, format: ScoreFormat, keep: Sequence[str]) -> ScoreFile:
    """`tables` is the list, or its genuine and its impostor part. The rest is as for `read_scores`."""
    for table in tables:
        require_header(table)
    meaning = find_meaning(tables[0], format)
    values = read_values(tables, meaning, format, keep)
    if not meaning.has_people:
        return _without_people(tables, values, inputs, format)

    cells = {side: side_cells(values.cells, fields) for side, fields in meaning.sides.items()}
    sides = find_sides(cells, values.labels is not None, values.name, inputs, format, keep)
    judged, notes = _judge(sides, values, meaning, format)
    trials, accounts = {}, {}
    for method, rows, scores in values.by_method():
        trials[method.name], account, said = _method_trials(judged, rows, scores, values.name, format)
        accounts[method.name] = account._replace(total=method.rows, spoofs=account.spoofs + method.spoofs)
        notes += said

    roles = _side_roles(meaning, judged) | values.roles
    of_samples = _attribute_roles(sides)
    notes = [
        *_readings(tables, roles),
        *(note for each in sides.listings for note in [*each.reading("Samples", of_samples), *each.notes]),
        *notes,
        *sides.people.notes,
    ]
    synthetic = values.synthetic or any(each.synthetic for each in sides.listings)
    people = sides.people.table if len(sides.people.table.columns) else None
    return ScoreFile(trials, people, notes, accounts, synthetic)


def _readings(tables: list[Table], roles: dict[str, str]) -> list[Note]:
    titles = ["Scores"] if len(tables) == 1 else ["Genuine scores", "Impostor scores"]
    return [table.reading(title, roles) for title, table in zip(titles, tables, strict=True)]


def _without_people(tables: list[Table], values: Values, inputs: Inputs, format: ScoreFormat) -> ScoreFile:
    """A genuine pair is of the first stand-in, and an impostor pair is of the two."""
    table = tables[0]
    if values.labels is None and table.cells.shape[1] == 1:
        raise InputError(
            f"{table.name} holds bare scores. If they are genuine, add the others with --impostors."
        )
    if values.labels is None or inputs.samples is not None:
        raise table.lacks(
            ["reference_subject", "probe_subject"], "Name those columns with --reference and --probe."
        )
    genuine = parse_labels(values.labels, None, values.name)
    stand_ins = pd.DataFrame({"subject": ["first", "second"]})
    trials, accounts = {}, {}
    for method, rows, scores in values.by_method():
        pairs = Chunk(np.zeros(len(genuine), int), (~genuine).astype(int), scores, genuine).take(rows)
        refuse_failure_code(pairs, values.name, format, values.others[rows])
        found = listed_trials(stand_ins, pairs, has_samples=False, distances=format.distances)
        trials[method.name] = replace(found, has_people=False)
        accounts[method.name] = Account(method.rows, "row", spoofs=method.spoofs)
    notes = [*_readings(tables, values.roles), NO_PEOPLE]
    if values.others.shape[1] > 1:
        notes.append(
            Note("If two of the unused columns name the people, give them as --reference and --probe.")
        )
    return ScoreFile(trials, None, notes, accounts, values.synthetic)


def _judge(sides: Sides, values: Values, meaning: Meaning, format: ScoreFormat) -> tuple[_Judged, list[Note]]:
    notes = []
    name = values.name
    first_scores = next(iter(values.scores.values()))
    similarity = -first_scores if format.distances else first_scores
    refuse_finger_ids(sides.samples, format, name)
    if not meaning.method and not format.keep_repeats:
        refuse_hidden_methods(sides, values.others, similarity, name)
    contradictory = np.zeros(len(similarity), bool)
    if values.labels is not None:
        genuine = parse_labels(values.labels, sides.same("subject"), name)
        if is_inverted(values.labels, genuine):
            notes.append(INVERTED)
        contradictory = judge.find_contradictions(genuine, sides, values.cells.index, name)
    else:
        genuine = sides.same_finger()
        judge.refuse_sample_names(sides, name)
        if format.label != NONE:
            refuse_two_spellings(sides, similarity, name)
            refuse_hidden_fingers(sides, values.others, meaning, similarity, name)
        if "finger" not in sides.samples:
            notes.append(BY_SUBJECTS)

    named = (sides.named(sides.reference), sides.named(sides.probe))
    if named[0] != named[1]:
        sides = sides.apart()
    elif all(named) and judge.names_differ_by_side(sides, genuine, similarity):
        sides = sides.apart()
        notes.append(NUMBERED_APART)
    one_sided = [
        name for side in meaning.sides.values() for field in sides.of_pairs for name in side.get(field, [])
    ]
    return _Judged(sides, genuine, contradictory, named, values.cells[[*values.others, *one_sided]]), notes


def _attribute_roles(sides: Sides) -> dict[str, str]:
    return dict.fromkeys(sides.people.table, "of the person") | dict.fromkeys(sides.columns, "of the sample")


def _side_roles(meaning: Meaning, judged: _Judged) -> dict[str, str]:
    sides = judged.sides
    roles = dict.fromkeys(judged.pair_columns, "kept with the pair, but not audited")
    for side, fields in meaning.sides.items():
        labels = {"subject": side, "finger": f"{side}'s finger", "sample": f"{side}'s sample"}
        if "hand" not in sides.people.table and "hand" not in [*sides.columns, *sides.of_pairs]:
            labels["hand"] = labels["finger"]
        labels |= _attribute_roles(sides)
        roles |= {name: labels[field] for field, names in fields.items() if field in labels for name in names}
    return roles


def _method_trials(
    judged: _Judged, rows: np.ndarray, scores: np.ndarray, name: str, format: ScoreFormat
) -> tuple[Trials, Account, list[Note]]:
    """The trials among the marked rows."""
    sides = judged.sides
    every = Chunk(sides.reference, sides.probe, scores, judged.genuine)
    reasons = {
        "spoofs": sides.spoofs[every.reference] | sides.spoofs[every.probe],
        "self_comparisons": (every.reference == every.probe) & all(judged.named) & judged.genuine,
        "contradictions": judged.contradictory,
    }
    aside = {}
    for reason, marked in reasons.items():
        aside[reason] = int(np.count_nonzero(rows & marked))
        rows = rows & ~marked
    kept = np.flatnonzero(rows)

    # Labels can tell a person's fingers apart where the samples do not, which makes ranks meaningless.
    knows_fingers = (sides.same_finger() == judged.genuine)[kept].all()
    has_samples = judged.named[1] and knows_fingers and not format.keep_repeats
    notes = []
    if any(judged.named) and not format.keep_repeats:
        repeats = judge.find_repeats(every.take(kept))
        if all(judged.named) and (knows_fingers or sides.has_whole_names):
            judge.refuse_repeats(repeats, judged.pair_columns.iloc[kept], name)
        if repeats.differing.any():
            has_samples = False
            notes.append(NOT_SAMPLES)
        else:
            kept = kept[~repeats.later]

    direction = _direction(every.take(kept), len(sides.samples), format)
    if has_samples and format.ordered is None and not direction.symmetric:
        mirrored = judge.find_repeats(every.take(kept), either_way=True)
        # A symmetric matrix, written as a list, has nearly half of its rows twice.
        if 3 * mirrored.later.sum() > len(kept) and not mirrored.differing.any():
            kept, direction = kept[~mirrored.later], Direction.UPPER
    pairs = every.take(kept)
    carried = judged.pair_columns.iloc[kept].reset_index(drop=True)
    refuse_failure_code(pairs, name, format, carried)
    trials = listed_trials(
        sides.samples, pairs, has_samples=has_samples, distances=format.distances, direction=direction
    )
    account = Account(0, "row", repeats=int(rows.sum()) - len(kept), **aside)
    trials = replace(trials, sample_columns=sides.columns, pair_columns=carried)
    return trials, account, [*notes, DIRECTIONS[direction.symmetric]]


def _direction(pairs: Chunk, samples: int, format: ScoreFormat) -> Direction:
    if format.ordered is None:
        return direction_of_list(pairs.reference, pairs.probe, samples)
    return Direction.ORDERED if format.ordered else Direction.UPPER

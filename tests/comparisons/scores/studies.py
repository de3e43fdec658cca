"""A small random study, as a plain list of pairs, and its audit from any files."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import veinaudit
from veinaudit.cli import app
from veinaudit.comparisons.scores import Inputs, ScoreFormat, read_scores
from veinaudit.config.audit import AuditSettings
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import evaluate


def study(seed=0, people=8, fingers=2, samples=3, separation=2):
    """The samples, their symmetric matrix, and every pair of them once."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        [
            (
                f"{person:03}",
                "LR"[finger],
                str(sample),
                f"{person:03}/{'LR'[finger]}/{sample}.png",
                "fm"[person % 2],
            )
            for person in range(1, people + 1)
            for finger in range(fingers)
            for sample in range(1, samples + 1)
        ],
        columns=["subject", "finger", "sample", "path", "gender"],
    )
    finger = np.arange(len(table)) // samples
    noise = np.triu(rng.normal(size=(len(table), len(table))), 1)
    matrix = (noise + noise.T + separation * (finger[:, None] == finger)).round(4)
    np.fill_diagonal(matrix, 9)
    return table, matrix, listed(table, matrix, *np.triu_indices(len(table), 1))


def listed(table, matrix, rows, columns):
    sides = [
        table.drop(columns="path").iloc[index].add_prefix(f"{side}_").reset_index(drop=True)
        for side, index in (("reference", rows), ("probe", columns))
    ]
    return pd.concat(sides, axis=1).assign(score=matrix[rows, columns])


def is_genuine(pairs):
    return (pairs.reference_subject == pairs.probe_subject) & (pairs.reference_finger == pairs.probe_finger)


def rates(genuine, impostor):
    """Pairs of each kind, and the EER, by trying every threshold."""
    genuine, impostor = np.ravel(genuine), np.ravel(impostor)
    tried = [((impostor > t).mean(), (genuine <= t).mean()) for t in np.unique([*genuine, *impostor])]
    closest = min(tried, key=lambda both: round(abs(both[0] - both[1]), 12))
    return pytest.approx((len(genuine), len(impostor), sum(closest) / 2))


def rates_of(pairs):
    return rates(pairs.score[is_genuine(pairs)], pairs.score[pairs.reference_subject != pairs.probe_subject])


def read(scores, **options):
    tables = {name: options.pop(name, None) for name in Inputs._fields[1:]}
    return read_scores(Inputs(scores, **tables), ScoreFormat(**options))


def tables(scores, **options):
    found = read(scores, **options)
    return evaluate(found.trials, found.people, AuditSettings()).tables


def headline(scores, **options):
    row = tables(scores, **options)["performance"].iloc[0]
    return row.genuine, row.impostor, row.eer


def said(scores, out, **options):
    return "\n".join(veinaudit.audit(scores, out, quiet=True, **options).notes)


def advised(scores, cause, **options):
    """Each set of options that a refusal advises, as the command line would pass it on."""
    with pytest.raises(InputError, match=cause) as refusal:
        read(scores, **options)
    found = re.findall(r"(?:add|as in) (--.*?)(?:\. [A-Z].*)?$", str(refusal.value), re.MULTILINE)
    command = get_command(app).commands["audit"]
    parsed = [command.make_context("audit", ["x", "-o", "y", *shlex.split(each)]).params for each in found]
    given = [
        {name: each[name] for name in ScoreFormat.model_fields if each[name] not in (None, (), [])}
        for each in parsed
    ]
    return [options | each for each in given]

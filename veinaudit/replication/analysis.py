"""The audit as Valdivia et al. ran it: their groups, their impostors and their operating points."""

from dataclasses import replace

import numpy as np
import pandas as pd

from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import EER, FMR_100, FMR_1000, ZERO_FMR
from veinaudit.evaluation.audit import Audit, evaluate
from veinaudit.evaluation.cohort import USUAL
from veinaudit.outcomes import Note, Topic
from veinaudit.replication.tables import paper_tables


def replicate(
    trials: dict[str, Trials], people: pd.DataFrame | None, settings: AuditSettings, jobs: int = 1
) -> Audit:
    """Like `evaluate`, under the paper's choices, and with the paper's tables added."""
    if people is not None:
        people = people.filter(USUAL)
    audit = evaluate(trials, people, _paper_settings(settings), jobs)
    first = next(iter(trials.values()))
    images = float(np.sum(first.person != ABSENT)) if first.has_samples else np.nan
    added = paper_tables(audit.tables, audit.people, audit.labels, images, audit.settings)
    return replace(audit, tables=audit.tables | added, notes=_notes(audit.labels) + audit.notes)


def _paper_settings(settings: AuditSettings) -> AuditSettings:
    readings = settings.paper
    changes = {
        "operating_points": (EER, FMR_100, FMR_1000, ZERO_FMR, readings.strict_point, readings.zfir_point),
        "threshold": None,
        "findings_point": readings.strict_point,
        "attributes": None,
        "intersections": None,
        "age_cuts": (readings.age_cut,),
        "cuts": {},
        "region_groups": {"European": readings.european, "non-European": ("*",)},
        "same_person_impostors": True,
    }
    return settings.model_copy(update=changes)


def _notes(labels: pd.DataFrame) -> list[Note]:
    sentences = []
    if "region" in labels and "European" not in set(labels["region"]):
        sentences.append(
            "The paper's tables count everybody as non-European: no region is in `paper.european`."
        )
    if absent := [name for name in USUAL if name not in labels]:
        sentences.append(
            f"The paper's tables lack {' and '.join(absent)}: the people have no column of that name."
        )
    return [Note(sentence, Topic.PAPER) for sentence in sentences]

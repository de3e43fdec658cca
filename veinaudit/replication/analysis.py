"""The audit as Valdivia et al. ran it: their groups, their impostors and their operating points."""

from dataclasses import replace

import numpy as np
import pandas as pd

from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.config.audit import AuditSettings
from veinaudit.config.points import EER, FMR_100, FMR_1000, ZERO_FMR
from veinaudit.evaluation.audit import Audit, evaluate
from veinaudit.evaluation.cohort import USUAL, group_people
from veinaudit.evaluation.pooling import Published
from veinaudit.outcomes import Note, Topic
from veinaudit.replication.claims import claims_table
from veinaudit.replication.tables import ages_table, paper_tables


def replicate(
    trials: dict[str, Trials],
    people: pd.DataFrame | None,
    settings: AuditSettings,
    jobs: int = 1,
    beside: Published | None = None,
) -> Audit:
    """Audit the trials under the paper's choices, and add its tables and claims.

    Parameters
    ----------
    trials : dict of Trials
        By the name of the method.
    people : DataFrame or None
        Indexed by subject. Only `age`, `gender` and `region` are used.
    settings : AuditSettings
        Its groups and operating points give way to the paper's, as `settings.paper` reads them.
    jobs : int
        How many methods are audited at once.
    beside : Published, optional
        From the audit that the report shows.

    Returns
    -------
    Audit
        With the further tables `table1` to `table3`, `score_moments`, `ages` and `claims`.

    References
    ----------
    Valdivia et al., "There is an elephant in the room", AI and Ethics, doi 10.1007/s43681-022-00249-2.
    """
    if people is not None:
        people = _with_ages(people.filter(USUAL), next(iter(trials.values())))
    trials = {method: replace(each, captures=None) for method, each in trials.items()}  # it grades no image
    audit = evaluate(trials, people, _paper_settings(settings, people), jobs, beside)
    tables = audit.tables | paper_tables(audit, audit.tables) | {"ages": ages_table(audit)}
    tables["claims"] = claims_table(tables, audit.people, audit.labels, _images(trials), audit.settings.paper)
    full = tables
    if audit.full is not audit.tables:
        full = audit.full | paper_tables(audit, audit.full)
        labels, _ = group_people(audit.people, audit.settings)
        full["claims"] = claims_table(full, audit.people, labels, _images(trials), audit.settings.paper)
    return replace(audit, tables=tables, full=full, notes=_notes(audit) + audit.notes)


def _with_ages(people: pd.DataFrame, trials: Trials) -> pd.DataFrame:
    """The paper gives each person one age in years. Of several, that is the first; bands give none."""
    if "age" not in people and "age" in trials.sample_columns:
        active = trials.person != ABSENT
        ages = trials.sample_columns["age"][active].groupby(trials.subjects[trials.person[active]])
        people = people.assign(age=ages.min()).filter(USUAL)
    if "age" in people and not pd.api.types.is_numeric_dtype(people["age"]):
        return people.drop(columns="age")
    return people


def _images(trials: dict[str, Trials]) -> float:
    """How many images take part. NaN if the scores do not name their samples."""
    first = next(iter(trials.values()))
    if not first.has_samples:
        return np.nan
    return float(np.sum(first.person != ABSENT))


def _paper_settings(settings: AuditSettings, people: pd.DataFrame | None) -> AuditSettings:
    readings = settings.paper
    changes = {
        "operating_points": (EER, FMR_100, FMR_1000, ZERO_FMR, readings.strict_point, readings.zfir_point),
        "threshold": None,
        "findings_point": readings.strict_point,
        "attributes": () if people is None else tuple(people.dropna(axis=1, how="all")),
        "intersections": None,
        "age_cuts": (readings.age_cut,),
        "cuts": {},
        "adjust_for": (),
        "region_groups": {"European": readings.european, "non-European": ("*",)},
        "same_person_impostors": True,
    }
    return settings.model_copy(update=changes)


def _notes(audit: Audit) -> list[Note]:
    sentences = []
    labels = audit.full["cohort"].groupby("attribute")["group"].agg(set)
    if "region" in labels and "European" not in labels["region"]:
        sentences.append(
            "The paper's tables count everybody as non-European: no region is in `paper.european`."
        )
    if absent := [name for name in USUAL if name not in labels]:
        sentences.append(f"The paper's tables lack {' and '.join(absent)}: the people have no such column.")
    if withheld := [name for name in USUAL if name in labels and name not in audit.labels]:
        sentences.append(
            f"The paper's tables withhold {' and '.join(withheld)}, lest they single out people."
        )
    if audit.full is not audit.tables:
        sentences.append("Claims about a pooled group are judged only in private/full_tables/paper.")
    return [Note(sentence, Topic.PAPER) for sentence in sentences]

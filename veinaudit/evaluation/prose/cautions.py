"""What was left out of the rates, or casts doubt on them."""

import pandas as pd

from veinaudit.evaluation.prose.captures import capture_cautions
from veinaudit.evaluation.prose.wording import listing
from veinaudit.outcomes import Note, Topic

FULL_TABLES = Note("The tables without pooling are in private/full_tables. They are not to be published.")
SOME_STRATA = Note("Rates by stratum that would single out people are only in private/all_strata.csv.")
TOO_FEW = Note("Some overall rates rest on fewer than 3 people, so they are about individuals.")


def cautions(tables: dict[str, pd.DataFrame]) -> list[Note]:
    sentences = []
    for row in tables["performance"].itertuples():
        if unscored := row.unscored_genuine + row.unscored_impostor:
            sentences.append(
                f"{row.method}: {unscored:,} pairs have no score, {row.unscored_genuine:,} of them genuine. "
                "They are counted as failures, apart from the error rates."
            )
    points = tables["operating_points"]
    unresolved = points.operating_point[~points.resolved]
    if len(unresolved):
        sentences.append(
            f"There are too few pairs to resolve {listing(unresolved)}: "
            "the threshold there is the one that allows no such error."
        )
    if "data_checks" in tables and (suspects := tables["data_checks"].suspect_pairs.max()):
        sentences.append(
            f"Impostor pairs that score like two samples of one finger: up to {suspects:,} for one method. "
            "Check their labels (listed under private/), since one wrong label can ruin the low-FMR figures."
        )
    sentences += capture_cautions(tables)
    return [Note(sentence, Topic.RATES) for sentence in sentences]

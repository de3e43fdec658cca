"""Trials written as bob.bio.base's CSV."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from veinaudit.comparisons.trials import Stream, Trials
from veinaudit.evaluation.counting.kernels import APART


def export_bob(
    trials: Trials, samples: pd.DataFrame, path: Path, same_person_impostors: bool = False
) -> None:
    """Write the audited pairs as bob.bio.base's CSV. Samples are named by their row in `samples`.

    bob calls a pair genuine when its subject ids are equal, so those name fingers; `person` names people.
    """
    finger = np.char.add("finger", trials.finger.astype(str))
    fields = {
        "subject_id": finger,
        "template_id": np.arange(len(samples)),
        "person": samples["subject"].astype(str),
    }
    fields |= {"finger": finger, "sample": fields["template_id"]}
    columns = {name: pa.array(values) for name, values in fields.items()}
    with pa.output_stream(str(path)) as file:
        for i, (scored, missing) in enumerate(Stream(trials, same_person_impostors)):
            for pairs in (scored, missing):
                kept = pairs.take(pairs.kind != APART)
                sides = (("probe", kept.probe), ("bio_ref", kept.reference))
                table = {
                    f"{side}_{name}": cells.take(rows)
                    for side, rows in sides
                    for name, cells in columns.items()
                }
                options = pyarrow.csv.WriteOptions(include_header=i == 0 and pairs is scored)
                pyarrow.csv.write_csv(pa.table({**table, "score": kept.score}), file, options)

"""Trials written as bob.bio.base's CSV."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from veinaudit.comparisons.pairs import SAME_PERSON, Pairs
from veinaudit.comparisons.stream import Stream
from veinaudit.comparisons.trials import Trials


def export_bob(
    trials: Trials, samples: pd.DataFrame, path: Path, same_person_impostors: bool = False
) -> None:
    """Write the audited pairs. Samples are named by their row in `samples`.

    bob calls a pair genuine when its subject ids are equal, so those name fingers; `person` names people.
    """
    finger = pa.array(np.char.add("finger", trials.finger.astype(str)))
    row = pa.array(np.arange(len(samples)))
    person = pa.array(samples["subject"].astype(str))
    fields = {"subject_id": finger, "template_id": row, "person": person, "finger": finger, "sample": row}
    with pa.output_stream(str(path)) as file:
        for step in Stream(trials, same_person_impostors):
            for pairs in step:
                table = _table(pairs.take(pairs.kind != SAME_PERSON), fields)
                options = pyarrow.csv.WriteOptions(include_header=file.tell() == 0)
                pyarrow.csv.write_csv(table, file, options)


def _table(pairs: Pairs, fields: dict[str, pa.Array]) -> pa.Table:
    columns = {}
    for side, rows in (("probe", pairs.probe), ("bio_ref", pairs.reference)):
        for name, cells in fields.items():
            columns[f"{side}_{name}"] = cells.take(rows)
    columns["score"] = pairs.score
    return pa.table(columns)

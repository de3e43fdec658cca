"""How many people a study needs, from a pilot's table of groups."""

import numpy as np
import pandas as pd

from veinaudit.config.points import OperatingPoint
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.errors import InputError
from veinaudit.evaluation.cohort import OVERALL
from veinaudit.evaluation.inference.power import Pilot, alarm_level, people_to_detect

PILOT_COLUMNS = ["value", "trials", "subjects", "effective_trials", "pair_share"]  # the fields of a Pilot


def plan_study(groups: pd.DataFrame, point: OperatingPoint, ratio: float, power: float) -> pd.DataFrame:
    """For a study with the pilot's methods and groups. If it has none, for two groups of such people."""
    rates = groups[(groups["operating_point"] == str(point)) & groups["low"].notna()]
    if rates.empty:
        raise InputError(f"A plan needs a pilot whose scores name at least {MIN_PEOPLE} people.")
    sizes = rates.groupby("attribute")["group"].nunique()
    sizes = sizes[sizes > 1] if sizes.max() > 1 else pd.Series({OVERALL: 2})
    methods = groups["method"].nunique()
    planned = []
    compared = rates[rates["attribute"].isin(sizes.index)]
    for (method, attribute, metric), rows in compared.groupby(["method", "attribute", "metric"], sort=False):
        pilots = Pilot(*rows[PILOT_COLUMNS].to_numpy(float).T)
        level = alarm_level(len(sizes), sizes[attribute], methods)
        people = people_to_detect(pilots, ratio, power, level, is_held=point.fixed == metric)
        pairs = pilots.trials * pilots.trial_growth(people / pilots.people)
        planned.append(
            {
                "method": method,
                "attribute": attribute,
                "metric": metric,
                "ratio": ratio,
                "power": power,
                "people_per_group": people,
                "pairs_per_group": np.ceil(np.average(pairs, weights=pilots.people)),
                "groups": sizes[attribute],
                "operating_point": str(point),
                "pilot_errors": rows["errors"].sum(),
            }
        )
    return pd.DataFrame(planned).astype({"people_per_group": "Int64", "pairs_per_group": "Int64"})

"""Can equalised odds, statistical parity and predictive parity hold at any one threshold?"""

import numpy as np

from veinaudit.config.audit import AuditSettings
from veinaudit.evaluation.counting.measure import Measured, Tables, frame
from veinaudit.evaluation.tables.criteria import comparable, outcomes, pooled, shuffled, spread
from veinaudit.evaluation.tables.rates import group_curves

TRIVIAL = 0.1  # a matcher is trivial where it accepts genuine pairs hardly more often than impostors
SHUFFLES = 21


def smallest_tolerance(fmr: np.ndarray, fnmr: np.ndarray, base: np.ndarray) -> np.ndarray:
    """[absolute or relative, ...]: the widest gap in any of the three criteria. Groups are the first axis."""
    values = outcomes(fmr, fnmr, base)
    gap, times = np.max([spread(values[name]) for name in ("fmr", "fnmr", "acceptance", "ppv")], axis=0)
    return np.stack([gap, times - 1])


def sweep(m: Measured, settings: AuditSettings) -> Tables:
    n, order = len(m.points), np.argsort(m.sweep, kind="stable")
    for by in m.by[1:]:
        if len(groups := comparable(by)) < 2:
            continue
        curves = group_curves(by, m.sweep[n:])
        fmr, fnmr = (
            np.hstack([r.value[:, :n], c])[groups] for r, c in zip((by.fmr, by.fnmr), curves, strict=True)
        )
        base, impostors = by.base_rate[groups, None], by.fmr.trials[groups, 0]
        f, miss = pooled(fmr, impostors), pooled(fnmr, by.fnmr.trials[groups, 0])
        random = [
            rates[groups] for rates in shuffled(m, by, np.arange(len(m.sweep)), SHUFFLES, settings.seed)
        ]
        tolerances = {
            "": smallest_tolerance(fmr, fnmr, base),
            "head_count_": smallest_tolerance(f, miss, base),
            "equal_base_rate_": smallest_tolerance(fmr, fnmr, pooled(base, impostors / (1 - base[:, 0]))),
            "shuffled_": np.sort(smallest_tolerance(random[0], random[1], base[..., None]), axis=1)[
                :, SHUFFLES // 2
            ],
        }
        columns = {
            basis + scale: values[i]
            for i, scale in enumerate(("absolute", "relative"))
            for basis, values in tolerances.items()
        }
        unequal = float(spread(base[:, 0])[1])
        # Acceptance x PPV is the base rate x (1 - FNMR), so the two gaps share the base rates' ratio.
        forced = np.sqrt(unequal) - 1
        equal = forced <= settings.tolerance
        trivial, flawless = 1 - miss - f < TRIVIAL, f == 0
        exceptions = ["trivial matcher", "no false matches", "equal base rates"]
        key = {"method": m.method, "attribute": by.attribute.name}
        table = frame(
            **key,
            threshold=m.trials.sign * m.sweep,
            operating_point=np.append(m.points, [""] * (len(m.sweep) - n)),
            fmr=f,
            fnmr=miss,
            **columns,
            exception=np.select([trivial, flawless, equal], exceptions, ""),
        )
        yield "sweep", {name: column[order] for name, column in table.items()}

        working = ~trivial & ~flawless
        least = {name: np.fmin.reduce(values[working], initial=np.nan) for name, values in columns.items()}
        best = {
            f"{scale}_threshold": np.fmin.reduce(
                table["threshold"][working & (table[scale] == least[scale])], initial=np.nan
            )
            for scale in ("absolute", "relative")
        }
        yield (
            "impossibility",
            frame(
                **key,
                base_rate_ratio=unequal,
                equal_base_rates=equal,
                forced_gap=forced,
                conflict=not equal and least["relative"] > settings.tolerance,
                **least,
                **best,
            ),
        )

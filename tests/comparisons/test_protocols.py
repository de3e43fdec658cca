from itertools import product

import pandas as pd
import pytest

from veinaudit.comparisons.protocols import resolve_protocol
from veinaudit.datasets.dataset import Dataset
from veinaudit.errors import InputError


def cohort(people, fingers, samples, known=None):
    rows = [
        ("", f"{p + 1:04}", str(f + 1), str(1 + 2 * s // samples), str(s + 1))
        for p, f, s in product(range(people), range(fingers), range(samples))
    ]
    table = pd.DataFrame(rows, columns=["path", "subject", "finger", "session", "sample"])
    return Dataset("test", known, table, pd.DataFrame(), [])


def counts(split):
    trials = split.mask(slice(None), slice(None))
    genuine = (trials & (split.finger[:, None] == split.finger)).sum()
    return genuine, trials.sum() - genuine


@pytest.mark.parametrize(
    ("name", "shape", "expected"),
    [
        ("full", (60, 6, 5), [(3600, 1_615_500)]),
        ("full", (60, 6, 4), [(2160, 1_033_920)]),
        ("full", (100, 6, 10), [(27_000, 17_970_000)]),
        ("fvc", (60, 6, 5), [(3600, 64_620)]),
        ("fvc", (60, 6, 4), [(2160, 64_620)]),
        ("fvc", (100, 6, 10), [(27_000, 179_700)]),
        ("cross-session", (60, 6, 4), [(1440, 720 * 718)]),
        ("vera-nom", (110, 2, 2, "vera"), [(220, 48_180)]),
        ("vera-full", (110, 2, 2, "vera"), [(880, 192_720)]),
        ("utfvp-nom", (60, 6, 4, "utfvp"), [(432, 216 * 214), (768, 384 * 382)]),
        ("utfvp-1vsall", (60, 6, 4, "utfvp"), [(3900, 1300 * 1296)]),
    ],
)
def test_published_pair_counts(name, shape, expected):
    protocol = resolve_protocol(name, cohort(*shape))
    assert [counts(split) for split in protocol.splits] == expected
    assert protocol.same_person_impostors == (len(shape) == 4)


def test_utfvp_takes_the_right_samples():
    dataset = cohort(60, 6, 4, "utfvp")
    development, evaluation = resolve_protocol("nom", dataset).splits
    assert (development.name, evaluation.name) == ("development", "evaluation")
    enrolled = dataset.samples[development.references]
    assert set(enrolled["subject"].astype(int)) == set(range(11, 29)) and set(enrolled["session"]) == {"1"}
    left_out = dataset.samples[~resolve_protocol("1vsall", dataset).splits[0].probes].drop_duplicates(
        "subject"
    )
    assert "".join(left_out["finger"]) == ("123456" * 6)[:35] and left_out["subject"].max() == "0035"


def test_veras_full_is_not_ours():
    theirs, ours = (resolve_protocol(name, cohort(2, 2, 2, "vera")) for name in ("Full", "full"))
    assert theirs.name == "vera-full" and "trivial" in theirs.notes[0].text
    assert ours.name == "full" and "vera-full" in ours.notes[0].text


@pytest.mark.parametrize(
    ("name", "shape", "cause"),
    [
        ("nom", (2, 2, 2), "Choose from full, fvc"),
        ("cross-session", (2, 2, 1), "first session"),
        ("nom", (20, 1, 4, "utfvp"), "subjects 29 to 60"),
    ],
)
def test_refusals(name, shape, cause):
    with pytest.raises(InputError, match=cause):
        resolve_protocol(name, cohort(*shape))

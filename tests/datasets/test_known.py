from itertools import product

import cv2
import numpy as np
import pandas as pd
import pytest

from veinaudit.datasets.dataset import load_dataset
from veinaudit.datasets.known import published_baselines
from veinaudit.errors import InputError
from veinaudit.outcomes import texts
from veinaudit.synthetic.phantom import grow_finger, photograph

RNG = np.random.default_rng(0)
PICTURE = photograph(grow_finger(RNG), RNG)
PLUS = "PLUS-FV3-Laser/DORSAL/01/{p:03}/PLUS-FV3-Laser_DORSAL"
VERA = "{p:03}-F/{p:03}_{f}_{s}.png"
# key, subset, cropped, path (person, finger, visit, sample), fingers, visits
LAYOUTS = [
    ("plusvein-fv3", "roi-laser-dorsal", True, f"ROI/{PLUS}_01_{{p:03}}_{{f}}_0{{s}}.png", "02 07", [1]),
    (
        "plusvein-fv3",
        "raw-laser-dorsal",
        False,
        f"SingleFinger/{PLUS}_{{p:03}}_01_{{f}}_0{{s}}.png",
        "02 07",
        [1],
    ),
    ("plusvein-fv3", "laser-dorsal", None, f"{PLUS}_01_{{p:03}}_{{f}}_0{{s}}.png", "02 07", [1]),
    ("utfvp", "all", False, "data/{p:04}/{p:04}_{f}_{t}_120509-135315.png", "1 6", [1, 2]),
    ("sdumla-hmt", "all", False, "{p:03}/{f}_{s}.bmp", "left/index right/index", [1]),
    ("mmcbnu-6000", "raw", False, "Captured images/{p:03}/{f}/0{s}.bmp", "L_Fore R_Ring", [1]),
    ("mmcbnu-6000", "roi", True, "ROIs/{p:03}/{f}/0{s}.bmp", "L_Fore R_Ring", [1]),
    ("fv-usm", "raw", False, "{nth}_session/raw_data/{p:03}_{f}/0{s}.jpg", "1 4", [1, 2]),
    ("fv-usm", "roi", True, "{nth}_session/extractedvein/vein{p:03}_{f}/0{s}.jpg", "1 4", [1, 2]),
    ("vera", "full", False, "full/bf/" + VERA, "L R", [1]),
    ("vera", "cropped", True, "cropped/bf/" + VERA, "L R", [1]),
    ("hkpu", "all", False, "Original/{p}/{f}/{v}/{p}_{s}_{f}_{v}.bmp", "f1 f2", [1, 2]),
]


def deliver(folder, path, fingers="L R", visits=(1,)):
    """Write the images of people 4 and 12, and return the labels of each."""
    truth = {}
    for p, f, v, s in product((4, 12), fingers.split(), visits, (1, 2)):
        file = folder / path.format(p=p, f=f, v=v, s=s, t=2 * v + s - 2, nth=("1st", "2nd")[v - 1])
        file.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(file), PICTURE)
        (file.parent / "Thumbs.db").touch()
        truth[str(file)] = (p, f.replace("/", "_"), v)
    return truth


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: "-".join(layout[:2]))
def test_layouts(tmp_path, layout):
    truth = deliver(tmp_path / "delivered", *layout[3:])
    dataset = load_dataset(tmp_path)
    assert (dataset.known, dataset.subset, dataset.cropped) == layout[:3]
    found = [
        (row.path, (int(row.subject), row.finger, int(row.session))) for row in dataset.samples.itertuples()
    ]
    assert found == list(truth.items())
    assert ("differs from the expected counts: people 2 of" in "".join(texts(dataset.notes))) == (
        layout[0] != "hkpu"
    )


def test_subsets_are_never_mixed_and_spoofs_are_left_out(tmp_path):
    truth = deliver(tmp_path, "full/bf/" + VERA)
    for other in ("cropped/bf/", "full/pa/"):
        deliver(tmp_path, other + VERA)
    with pytest.raises(InputError, match=r"cropped \(8 images\), full \(8 images\).*--subset"):
        load_dataset(tmp_path)
    with pytest.raises(InputError, match="no subset 'pa'"):
        load_dataset(tmp_path, subset="pa")
    for dataset in (load_dataset(tmp_path, subset="Full"), load_dataset(tmp_path / "full")):
        assert dataset.samples["path"].tolist() == list(truth)
        assert "8 spoof images" in dataset.notes[0].text
        assert dataset.people["gender"].tolist() == ["female", "female"]


def test_shipped_demographics(tmp_path):
    deliver(tmp_path, "full/bf/" + VERA)
    (tmp_path / "metadata.csv").write_text("id,gender,age\n004,F,31\n012,F,52\n")
    assert load_dataset(tmp_path / "full").people["age"].tolist() == [31, 52]
    people = load_dataset(tmp_path, pd.DataFrame({"subject": [4, 12], "region": "Asia"})).people
    assert people.loc["012"].to_dict() == {"gender": "female", "age": 52, "region": "Asia"}
    (tmp_path / "metadata.csv").write_text("id,gender,age\n004,M,31\n012,F,52\n")
    with pytest.raises(InputError, match="subject 004 has gender male"):
        load_dataset(tmp_path)
    own_table = pd.DataFrame({"subject": [4, 12], "age": 9})
    assert load_dataset(tmp_path, own_table).people["age"].tolist() == [9, 9]


def test_a_manifest_of_a_known_set_keeps_its_own_labels(tmp_path):
    deliver(tmp_path, *LAYOUTS[3][3:])
    samples = load_dataset(tmp_path).samples
    dataset = load_dataset(samples[["path", "subject", "finger"]])
    assert dataset.known == "utfvp" and dataset.samples.equals(samples)
    relabelled = load_dataset(samples.replace({"finger": {"6": "1"}}))
    assert relabelled.known is None and set(relabelled.samples["finger"]) == {"1"}


def test_folders_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="veinaudit manifest"):
        load_dataset(tmp_path)
    for copy in ("", "backup/"):
        deliver(tmp_path, copy + "full/bf/" + VERA)
    with pytest.raises(InputError, match="same labels"):
        load_dataset(tmp_path)
    deliver(tmp_path, *LAYOUTS[3][3:])
    with pytest.raises(InputError, match="several data sets: UTFVP, VERA"):
        load_dataset(tmp_path)


def test_links_are_followed_once(tmp_path):
    deliver(tmp_path / "disk", "bf/" + VERA)
    (tmp_path / "set").mkdir()
    (tmp_path / "set/full").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/back").symlink_to(tmp_path / "set")
    assert len(load_dataset(tmp_path / "set").samples) == 8


def test_mmcbnu_sample(real_data):
    for folder in ("mmcbnu-sample", "mmcbnu-sample/Captured images"):
        dataset = load_dataset(real_data / folder)
        assert (dataset.known, len(dataset.samples), len(dataset.people)) == ("mmcbnu-6000", 30, 3)


def test_published_baselines():
    table = published_baselines("utfvp", "utfvp-1vsall", "idiap")
    assert table.set_index("method")["published_eer"].to_dict() == {"mc": 0.009, "wld": 0.028, "rlt": 0.034}
    for other in (("utfvp", "full", "idiap"), ("utfvp", "utfvp-nom", None), (None, "vera-nom", "idiap")):
        assert published_baselines(*other).empty

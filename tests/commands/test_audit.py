"""Input that could silently give a wrong or a leaking audit."""

import numpy as np
import pandas as pd
import pytest

import veinaudit
from veinaudit import InputError
from veinaudit.datasets.people import read_people
from veinaudit.recognition.methods import METHODS

pytestmark = pytest.mark.usefixtures("no_report")
SAMPLES = pd.DataFrame(
    [(f"p{p}", str(f), str(s), "fm"[p % 2]) for p in range(12) for f in (1, 2) for s in (1, 2, 3)],
    columns=["subject", "finger", "sample", "gender"],
)
RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(24, 8)).repeat(3, axis=0) + 0.7 * RNG.normal(size=(72, 8))
MATRIX = VECTORS @ VECTORS.T


def audit(out, samples=SAMPLES, **options):
    return veinaudit.audit(MATRIX, out, samples=samples, quiet=True, **options)


def test_a_matrixs_labels_are_read_as_a_manifests_are(tmp_path):
    padded = SAMPLES.assign(finger=SAMPLES["finger"].mask(SAMPLES["sample"] == "3", "0" + SAMPLES["finger"]))
    assert audit(tmp_path, padded).performance["genuine"].tolist() == [72]
    with pytest.raises(InputError, match="also written"):
        audit(tmp_path, SAMPLES.replace({"p0": "aB", "p2": "Ab"}))
    with pytest.raises(InputError, match="hand is blank"):
        audit(tmp_path, SAMPLES.assign(hand=np.where(SAMPLES["sample"] == "1", "left", "")))


@pytest.mark.parametrize("option", [{"protocol": "fvc"}, {"label": "same"}])
def test_an_option_that_would_do_nothing_is_refused(tmp_path, option):
    with pytest.raises(InputError, match="applies to"):
        audit(tmp_path, **option)


def test_a_column_cannot_have_two_roles(tmp_path):
    scores = pd.DataFrame({"reference_subject": ["a"], "probe_subject": ["b"], "score": [1]})
    with pytest.raises(InputError, match="two roles"):
        veinaudit.audit(scores, tmp_path, reference="score")


@pytest.mark.parametrize("option", [{"intersections": ["name,gender"]}, {"attributes": ["name"]}])
def test_names_cannot_become_groups(tmp_path, option):
    with pytest.raises(InputError, match="identify people"):
        audit(tmp_path, SAMPLES.assign(name="N " + SAMPLES["subject"].replace("p1", "p0")), **option)


def test_a_row_counter_is_not_taken_for_the_subject():
    table = pd.DataFrame({"ID": [1, 2], "Patient ID": ["002", "001"], "Sex (M/F)": ["f", "m"]})
    with pytest.raises(InputError, match=r"could each name the subjects.*--subject-column"):
        read_people(table, ["001", "002"])
    assert read_people(table, ["001", "002"], key="Patient ID").table["gender"].tolist() == ["male", "female"]
    assert read_people(table.drop(columns="ID"), ["001", "002"]).table["gender"].tolist() == [
        "male",
        "female",
    ]


def test_pairs_of_groups_count_each_pair_once_under_both_rules(tmp_path):
    both, probe = (audit(tmp_path, impostor_group=rule).tables["group_pairs"] for rule in ("both", "probe"))
    pd.testing.assert_frame_equal(both[["errors", "trials"]], probe[["errors", "trials"]])


def test_the_papers_tables_carry_their_cautions_and_compare_stated_groups(tmp_path):
    samples = SAMPLES.assign(region="EU", gender=SAMPLES["gender"].mask(SAMPLES.index < 18, ""))
    result = audit(tmp_path, samples, paper_tables=True)
    table = (tmp_path / "paper/table2.md").read_text(encoding="utf-8")
    for caution in ("everybody as non-European", "lack age"):
        assert caution in table
        assert caution in " ".join(result.notes)
    assert "too few pairs" in table
    gaps = pd.read_csv(tmp_path / "paper/table2.csv")
    assert {*gaps["highest"], *gaps["lowest"]} == {"female", "male"}


@pytest.mark.parametrize("columns", [[], ["sample"]])
def test_the_order_of_embeddings_does_not_change_a_protocol(tmp_path, columns):
    table, order = SAMPLES.drop(columns=columns).assign(synthetic="yes"), RNG.permutation(72)
    first = veinaudit.run_embeddings(VECTORS, table, tmp_path / "a", protocol="fvc", quiet=True)
    second = veinaudit.run_embeddings(
        VECTORS[order], table.iloc[order], tmp_path / "b", protocol="fvc", quiet=True
    )
    pd.testing.assert_frame_equal(first.groups, second.groups)
    assert first.synthetic


def test_both_splits_are_exported(tmp_path):
    table = pd.DataFrame(
        [(s, 1, k) for s in range(20, 38) for k in (1, 1, 2, 2)], columns=["subject", "finger", "session"]
    )
    veinaudit.run_embeddings(np.sort(VECTORS, axis=0), table, tmp_path, protocol="utfvp-nom", quiet=True)
    people = {path.name: pd.read_csv(path)["probe_person"].min() for path in veinaudit.export(tmp_path)}
    assert people == {"cosine-dev.csv": 20, "cosine.csv": 29}


def test_paper_reads_changed_data_beside_its_run(tmp_path, monkeypatch):
    monkeypatch.setattr("veinaudit.commands.study.write_paper", lambda *arguments: None)
    manifest = veinaudit.synth(tmp_path, people=4, fingers=1, samples=2, quiet=True)
    veinaudit.run(tmp_path, tmp_path, methods=["mc"], quiet=True)
    pd.read_csv(manifest)[2:].to_csv(manifest, index=False)
    assert (
        veinaudit.paper(tmp_path, tmp_path, methods=["mc"], jobs=1, quiet=True).performance["subjects"][0]
        == 3
    )


def test_paper_keeps_the_settings_and_people_of_a_run_beside_its_data(tmp_path, monkeypatch):
    monkeypatch.setattr("veinaudit.commands.study.write_paper", lambda *arguments: None)
    manifest = veinaudit.synth(tmp_path, people=6, fingers=1, samples=2, quiet=True)
    people = pd.read_csv(manifest)[["subject"]].drop_duplicates().assign(site=list("aaabbb"))
    options = {"methods": ["pc"], "protocol": "fvc", "attributes": ["site"], "subjects": people}
    before = veinaudit.run(tmp_path, tmp_path, quiet=True, **options)
    after = veinaudit.paper(tmp_path, tmp_path, jobs=1, quiet=True)
    pd.testing.assert_frame_equal(after.groups, before.groups)
    assert set(after.groups.group) == {"all", "a", "b"} and after.performance["impostor"].tolist() == [15]


def test_a_users_distances_are_refused(cohort, tmp_path):
    mc = METHODS["mc"]
    method = veinaudit.Method("own", mc.extract, lambda a, b: -mc.match(a, b))
    with pytest.raises(InputError, match="look reversed"):
        veinaudit.run(cohort, tmp_path, methods=[method], quiet=True)


def test_a_published_protocol_keeps_its_impostors_and_says_so(tmp_path):
    table = SAMPLES[SAMPLES["sample"] != "3"]
    options = {"protocol": "vera-full", "quiet": True}
    first = veinaudit.run_embeddings(VECTORS[table.index], table, tmp_path, **options)
    assert not any("no effect" in note for note in first.notes)
    refused = {"same_person_impostors": False}
    for result in (
        veinaudit.audit(tmp_path, tmp_path, quiet=True, **refused),
        veinaudit.run_embeddings(VECTORS[table.index], table, tmp_path / "b", **options, **refused),
    ):
        assert result.performance["impostor"].tolist() == [48 * 46]
        assert any("always counts a person's other fingers" in note for note in result.notes)
        assert "same_person_impostors = true" in (result.folder / "settings.toml").read_text()
    assert len(pd.read_csv(*veinaudit.export(tmp_path))) == 48 * 48


@pytest.mark.parametrize(
    ("header", "attribute"),
    [
        ("Skin-Tone", "skin_tone"),
        ("Größe (Klasse)", "größe_klasse"),
        ("Sex (M/F)", "gender"),
        ("Age (years)", "age"),
    ],
)
def test_an_attribute_is_named_by_its_header(tmp_path, header, attribute):
    people = pd.DataFrame(
        {"subject": SAMPLES["subject"].unique(), header: [20, 60] * 6, "Site": list("ab" * 6)}
    )
    options = {"attributes": [header], "intersections": [[header, "Site"]], "cuts": {header: [30]}}
    cohort = audit(tmp_path, SAMPLES.drop(columns="gender"), subjects=people, **options).tables["cohort"]
    assert list(cohort["attribute"].unique()) == ["overall", attribute, f"{attribute} x site"]
    assert list(cohort["group"][1:3]) == ["up to 30", "over 30"]


def test_sex_is_not_taken_for_gender_where_the_people_have_both(tmp_path):
    samples = SAMPLES.assign(sex=np.where(SAMPLES.index < 36, "a", "b"))
    assert list(audit(tmp_path, samples, attributes=["Sex"]).tables["cohort"]["group"]) == ["all", "a", "b"]

import bz2
import gzip
import lzma
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veinaudit.datasets import tables
from veinaudit.datasets.headers import SYNONYMS, Expected
from veinaudit.datasets.numbers import parse_numbers
from veinaudit.errors import InputError

CLEAN = "subject,gender,region,score\n001,f,NA,0.5\n002,m,Côte d'Ivoire,-1.25\n010,x,,3\n"
CELLS = [["001", "f", "NA", "0.5"], ["002", "m", "Côte d'Ivoire", "-1.25"], ["010", "x", "", "3"]]
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Study 4, spring\n\n" + CLEAN,
    "padded title": "Study 4,,,\n,,,\n" + CLEAN,
    "title naming a column": "Subject\n" + CLEAN,
    "title over semicolons": "Study 4, spring, site A, final\n" + CLEAN.replace(",", ";"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "spaces before quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("score,", "score"),
    "unnamed index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "synonyms": CLEAN.replace("subject,gender,region", " Subject ID ,SEX,Region"),
    "single spaces": CLEAN.replace("Côte d'Ivoire", '"Côte d\'Ivoire"')
    .replace(",,", ',"",')
    .replace(",", " "),
    "aligned, with comments": "# people\n"
    + CLEAN.replace("Côte d'Ivoire", '"Côte d\'Ivoire"')
    .replace(",,", ',"",')
    .replace(",", "   ")
    .replace("\n0", " \n# x\n  0"),
    "camel case": CLEAN.replace("subject", "SubjectID"),
    "id": CLEAN.replace("subject", "Id"),
}
COMPRESSORS = {
    "gz": gzip.compress,
    "GZ": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def read_table(source, required=()):
    return tables.read_table(source, Expected(required=required)).standard(SYNONYMS, required).cells


def to_numbers(cells):
    numbers = parse_numbers(cells)
    assert not numbers.unreadable.any()
    return numbers.values


def assert_clean(table):
    assert list(table) == ["subject", "gender", "region", "score"]
    assert table.iloc[:, :3].to_numpy().tolist() == [row[:3] for row in CELLS]
    assert to_numbers(table["score"]).tolist() == [0.5, -1.25, 3]


def saved(folder, text, name="table.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("required", [(), ("subject",)])
@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form, required):
    assert_clean(read_table(saved(tmp_path, FORMS[form]), required))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed(tmp_path, suffix):
    data = COMPRESSORS[suffix](CLEAN.encode())
    assert_clean(read_table(saved(tmp_path, data, f"table.csv.{suffix}")))
    with pytest.raises(InputError, match="cannot be read"):
        read_table(saved(tmp_path, data[:-12], f"cut.csv.{suffix}"))


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_tar_archives(tmp_path, compression):
    path = tmp_path / f"table.tar.{compression}".rstrip(".")
    with tarfile.open(path, f"w:{compression}") as archive:
        archive.add(saved(tmp_path, CLEAN), "table.csv")
    assert_clean(read_table(path))


@pytest.mark.parametrize(
    ("members", "cause"), [([], "holds none"), (["a.csv", "b.csv"], "holds a.csv, b.csv")]
)
def test_an_archive_must_hold_one_file(tmp_path, members, cause):
    table = saved(tmp_path, CLEAN)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped, tarfile.open(tmp_path / "a.tar", "w") as tarred:
        for member in members:
            zipped.write(table, member)
            tarred.add(table, member)
    for name in ("a.zip", "a.tar"):
        with pytest.raises(InputError, match=cause):
            read_table(tmp_path / name)


def test_a_tilde_is_the_home_folder_or_part_of_a_name(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, CLEAN, "~old.csv")
    assert_clean(read_table("~/~old.csv"))
    assert_clean(read_table("~old.csv"))


def test_zip_parquet_and_frames(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.mkdir("study")  # as a Mac makes it
        archive.writestr("study/table.csv", CLEAN)
        archive.writestr("study/.DS_Store", "")
        archive.writestr("__MACOSX/study/._table.csv", b"\0\5")
    frame = pd.DataFrame(CELLS, columns=["Subject", "Sex", "region", "score"]).astype({"score": float})
    frame.loc[2, "region"] = None
    frame.to_parquet(tmp_path / "table.parquet")
    categories = frame.astype({"region": "category"})
    for source in (
        tmp_path / "table.zip",
        tmp_path / "table.parquet",
        frame.set_index("Subject"),
        categories,
    ):
        assert_clean(read_table(source))


def test_workbook_with_a_title_and_a_cover_sheet(tmp_path):
    rows = [[], ["Study"], ["ID", "Sex", "Region", "Score"], *([*row[:3], float(row[3])] for row in CELLS)]
    table = read_table(workbook(tmp_path / "a.xlsx", cover=[["Read", "me"]], people=rows), ["subject"])
    assert_clean(table)
    assert list(table.index) == [4, 5, 6]
    with pytest.raises(InputError, match="sheets spring, autumn"):
        read_table(workbook(tmp_path / "b.xlsx", spring=rows, autumn=rows), ["subject"])


def test_rows_keep_their_numbers(tmp_path):
    table = read_table(
        saved(tmp_path, "Title\n\nsubject,score,x\na,1,\n\nb\nc,oops,\nd,1.2.3,\n"), ["subject"]
    )
    assert table["subject"].to_dict() == {4: "a", 6: "b", 7: "c", 8: "d"}
    assert list(table.index[parse_numbers(table["score"]).unreadable]) == [7, 8]


def test_an_exact_name_beats_a_synonym(tmp_path):
    assert list(read_table(saved(tmp_path, "id,subject\n1,a\n"))) == ["id", "subject"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("1,f\n2,m\n3,f\n", "has no header"),
        ("subject age region sex\n1 20 Far North m\n2 30 Coast m\n", "row 2: 5 columns, not 4"),
        ("subject age sex\n1 f\n2 30 f\n", "row 2: 2 columns, not 3"),
        ("subject,age\n", "no rows"),
        ("who,age\n1,2\n", "no column 'subject'. Its header reads: who, age"),
        ("subject,Age,age\n1,2,3\n", "two columns named 'age'"),
        ("subject,score\na,0,5\n", "row 2: more cells"),
        ('subject,region\na,"Europe\nb,Asia\nc,Asia\n', "row 2: a quote"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"subject,region\n" + b"a,b\n" * 5000 + b"\xe9\n", "not UTF-8"),
    ],
    ids=range(12),
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, content), ["subject"])


@pytest.mark.parametrize("name", ["absent.csv", ".", "text.xlsx", "text.parquet", "text.xls"])
def test_unreadable_files(tmp_path, name):
    if name.startswith("text"):
        saved(tmp_path, CLEAN, name)
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "−2", "1E-3", "", "NaN", "n/a", "-inf"], [1.5, -2, 0.001, np.nan, np.nan, np.nan, -np.inf]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2,750", "3"], [1.234, 2.75, 3]),
        (["1.234", "2.750", "3"], [1.234, 2.75, 3]),
        (["1,234", "2,000,000", "987"], [1234, 2e6, 987]),
        (["1,234.5", "1,234", "987.25"], [1234.5, 1234, 987.25]),
        (["1.234,5", "987,25"], [1234.5, 987.25]),
        (["1 234,5", "1'234", "1\u00a0000"], [1234.5, 1234, 1000]),
    ],
)
def test_a_column_tells_its_own_marks(cells, values):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells)), values)


@pytest.mark.parametrize(
    ("cells", "decimal"), [(["1,234", "987"], "."), (["1.234", "987"], ","), (["1,234", "0.5"], ".")]
)
def test_a_mark_that_may_be_for_thousands_is_not_guessed(cells, decimal):
    assert parse_numbers(pd.Series(cells)).doubtful.tolist() == [True, False]
    assert parse_numbers(pd.Series(cells), decimal).values[0] == 1234


def test_words_beyond_the_header_belong_to_the_last_column(tmp_path):
    text = "ID  AGE  ACCENT  REGION\n1  20  English  Southern  England\n2  30  English  York\n3  9  Irish\n"
    assert read_table(saved(tmp_path, text))["region"].tolist() == ["Southern England", "York", ""]


def test_a_column_that_may_have_run_into_the_last_is_left_unused(tmp_path):
    text = "ID SEX REGION COMMENTS\n1 f Surrey\n2 m Fife\n3 f New York\n"
    assert list(read_table(saved(tmp_path, text))) == ["subject", "gender"]
    assert list(read_table(saved(tmp_path, "ID AGE SEX NOTE\n1 20 f\n2 30 m\n3 40 f twin\n")))[2] == "gender"


@pytest.mark.parametrize(
    "text",
    [
        "; Legend\n;   ID - Speaker initials\n;ID Sex DR Use\n1 f 1 a\n2 m 2 b\n3 f 3 c\n",
        ";ID |SEX| NAME\n1 | f | A\n2 | m | |B|C\n3 | f | D\n",
        'id\tsentence\tgender\n1\t"So he said\tf\n2\tNo\tm\n3\tYes" he said\tf\n',
    ],
    ids=["legend", "a bar in a name", "quotes among tabs"],
)
def test_tables_as_corpora_ship_them(text, tmp_path):
    table = read_table(saved(tmp_path, text), ["subject"])
    assert table[["subject", "gender"]].to_numpy().tolist() == [["1", "f"], ["2", "m"], ["3", "f"]]


def test_the_reading_names_every_column(tmp_path):
    table = tables.read_table(saved(tmp_path, "Study\n;Who;Sex;Shoe\n0;a;f;4\n1;b;m;5\n"))
    assert table.reading("People", {"who": "subject", "sex": "gender"}).text == (
        "People: 2 rows of text separated by semicolons, with its header in row 2. "
        "Subject: 'Who'; gender: 'Sex'. Unused columns: 'Shoe', column 1 (no header)."
    )


@given(st.lists(st.floats(allow_nan=False), min_size=1).map(lambda values: [0.5, *values]))
def test_floats_survive_exactly(values):
    assert to_numbers(read_table(pd.DataFrame({"score": values}))["score"]).tolist() == values
    assert to_numbers(pd.Series([repr(value).replace(".", ",") for value in values])).tolist() == values


@given(
    st.lists(st.text('ab,;\t|"é 1', min_size=1).map(str.strip).filter(bool), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_text_survives(tmp_path_factory, labels, mark):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    pd.DataFrame({"subject": "s", "label": labels}).to_csv(path, sep=mark, index=False)
    assert read_table(path, ["subject"])["label"].tolist() == labels

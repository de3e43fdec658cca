import zipfile

import openpyxl
import pandas as pd
import pytest

from veinaudit.datasets.tables import read_table
from veinaudit.errors import InputError

ROWS = [["subject", "region", "site"], [1, "North", "a"], [2, None, "b"], [3, None, "a"], [4, "South", None]]


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in ROWS:
        sheet.append(row)
    return sheet


def read(sheet, folder, *replacements):
    """`replacements` edit the XML, to get what only a spreadsheet program writes."""
    sheet.parent.save(folder / "raw.xlsx")
    with zipfile.ZipFile(folder / "raw.xlsx") as raw, zipfile.ZipFile(folder / "book.xlsx", "w") as edited:
        for name in raw.namelist():
            xml = raw.read(name).decode().replace("<v></v>", "<v />").replace("<v/>", "<v />")
            for old, new in replacements:
                xml = xml.replace(old, new)
            edited.writestr(name, xml)
    return read_table(folder / "book.xlsx")


def test_merged_cells_hold_their_value(sheet, tmp_path):
    sheet.insert_rows(1)
    sheet["A1"] = "Study 4"
    for merge in ("A1:C1", "B3:B5", "B6:C6"):
        sheet.merge_cells(merge)
    cells = read(sheet, tmp_path).cells
    assert cells.to_dict("list") == {
        "subject": ["1", "2", "3", "4"],
        "region": ["North", "North", "North", "South"],
        "site": ["a", "b", "a", "South"],
    }


@pytest.mark.parametrize(
    ("cell", "cause"), [("#N/A", "error #N/A"), ("#REF!", "error #REF!"), ("=B2", "no stored value")]
)
def test_errors_and_bare_formulas_are_refused(cell, cause, sheet, tmp_path):
    sheet["E1048576"] = cell
    assert len(read(sheet, tmp_path).cells) == 4
    sheet["B3"] = cell
    with pytest.raises(InputError, match=f"row 3: cell B3 holds .*{cause}"):
        read(sheet, tmp_path)


def test_a_formula_is_read_only_once_it_was_calculated(sheet, tmp_path):
    sheet["B3"] = "=1-1"
    with pytest.raises(InputError, match="no stored value"):
        read(sheet, tmp_path, ("<v />", "<v>0</v>"))
    assert read(sheet, tmp_path, ("<v />", "<v>0</v>"), ('fullCalcOnLoad="1"', "")).cells["region"][3] == "0"


def test_long_numbers_stay_whole(sheet, tmp_path):
    ids = [123456789012, 2.0240101123456e17, 123456789012345, 4.0]
    for row, number in enumerate(ids, 2):
        sheet.cell(row, 1, number)
    whole = ["123456789012", "202401011234560000", "123456789012345", "4"]
    assert read(sheet, tmp_path).cells["subject"].tolist() == whole
    frame = pd.DataFrame({"subject": [123456789012345.0, None, 1e15], "x": 1})
    assert read_table(frame).cells["subject"].tolist() == ["123456789012345", "", "1000000000000000"]


def test_a_stray_far_cell_costs_nothing(sheet, tmp_path):
    sheet["XFD1048576"] = "x"
    table = read(
        sheet,
        tmp_path,
        ("</sheetData>", '</sheetData><mergeCells><mergeCell ref="D9:XFC1048576"/></mergeCells>'),
    )
    assert table.cells.shape == (4, 3) and "column 4 (no header)" in table.reading("People", {}).text


def test_an_empty_workbook(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read(openpyxl.Workbook().active, tmp_path)
    (tmp_path / "none.xlsx").touch()
    with pytest.raises(InputError, match="is empty"):
        read_table(tmp_path / "none.xlsx")

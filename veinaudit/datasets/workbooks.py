"""Excel workbooks, read as their sheets show them."""

import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from decimal import Decimal
from typing import NamedTuple
from xml.etree import ElementTree

import pandas as pd
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries

from veinaudit.datasets.headers import HEADER_ROWS, Expected, Grid, Header, describe_header, find_header
from veinaudit.datasets.limits import check_density, check_shape, check_size
from veinaudit.errors import InputError, Problem, count, refuse, some

MERGE = re.compile(rb"""mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
FORMULA = re.compile(rb"<(\w+:)?f[\s>/]")
NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
NO_STORED_VALUE = "a formula with no stored value; open the workbook in a spreadsheet program, and save it"

Place = tuple[int, int]  # row and column, from 1


class Sheet(NamedTuple):
    """Only filled cells are kept, so that one stray far cell costs nothing."""

    title: str
    values: dict[Place, str]
    faults: dict[Place, str]
    merges: list[str]  # ranges, such as B2:B4


def read_workbook(data: bytes, name: str, expected: Expected) -> Grid:
    """The sheet with the best header. `name` is for messages."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()), len(data))
    sheets = [sheet for sheet in _read_sheets(data) if sheet.values]
    if not sheets:
        raise InputError(f"{name} is empty.")
    grids = [_dense(sheet, name) for sheet in sheets]
    headers = [find_header(grid.head(HEADER_ROWS).to_numpy().tolist(), expected) for grid in grids]

    merit = max(header.merit for header in headers)
    best = [place for place, header in enumerate(headers) if header.merit == merit]
    if len(best) > 1 and (merit.required_names or merit.known_names):
        titles = some(sheets[place].title for place in best)
        raise InputError(f"{name}: the sheets {titles} could each be the table. Save one on its own.")
    sheet, grid, header = sheets[best[0]], grids[best[0]], headers[best[0]]

    _spread_merges(sheet.merges, grid, name)
    if header.names is not None:
        header = header._replace(names=grid.iloc[header.above - 1].tolist())
    cells = grid.iloc[header.above :]
    _refuse_faults(sheet, cells, header, name)
    rows_above = grid.index[header.above - 1] if header.names is not None else cells.index[0] - 1
    layout = f"a workbook, {describe_header(header._replace(above=rows_above))}"
    if len(sheets) > 1:
        layout += f" of the sheet {sheet.title!r}, and {count(len(sheets) - 1, 'other sheet')} not read"
    return Grid(cells.set_axis(range(cells.shape[1]), axis=1), header.names, layout)


def _read_sheets(data: bytes) -> list[Sheet]:
    """openpyxl gives the values. It is silent on merges and on formulas, so those come from the XML."""
    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    reader.read()
    parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
    calculated = not NEVER_CALCULATED.search(reader.archive.read(reader.parser.workbook_part_name))
    sheets = []
    for worksheet in reader.wb.worksheets:
        xml = reader.archive.read(parts[worksheet.title])
        faults = dict.fromkeys(_unstored_formulas(xml, calculated), NO_STORED_VALUE)
        values = dict.fromkeys(faults, "=")
        worksheet.reset_dimensions()  # or every row is padded to the width that the sheet claims
        for row in worksheet.iter_rows():
            for cell in row:
                if cell.value is not None and (text := _as_text(cell.value)):
                    values[cell.row, cell.column] = text
                    if cell.data_type == "e":
                        faults[cell.row, cell.column] = f"the error {text}; mend it, or leave the cell blank"
        merges = [merge.decode() for merge in MERGE.findall(xml)]
        sheets.append(Sheet(worksheet.title, values, faults, merges))
    return sheets


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():  # a long identifier, perhaps
        value = int(Decimal(repr(value)))
    return str(value).strip()


def _unstored_formulas(xml: bytes, calculated: bool) -> list[Place]:
    """A program that does not calculate leaves a formula's value out, or puts 0 for it."""
    if not FORMULA.search(xml):
        return []
    places = []
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            for cell in element.iterfind("{*}c[{*}f]"):
                value = cell.findtext("{*}v")
                absent = value is None or (value == "" and cell.get("t") != "str")
                if absent or (value == "0" and not calculated):
                    places.append(coordinate_to_tuple(cell.attrib["r"]))
            element.clear()
    return places


def _dense(sheet: Sheet, name: str) -> pd.DataFrame:
    """The rows and columns that hold anything, by their numbers in the sheet."""
    rows, columns = (set(numbers) for numbers in zip(*sheet.values, strict=True))
    check_shape(name, len(rows), len(columns))
    check_density(name, len(rows), len(columns), held=len(sheet.values))
    return pd.Series(sheet.values, dtype="str").unstack(fill_value="").sort_index().sort_index(axis=1)


def _spread_merges(merges: list[str], grid: pd.DataFrame, name: str) -> None:
    """Give every cell of a merged range the value that the range shows."""
    if not merges:
        return
    cells = grid.to_numpy(object)
    rows, columns = grid.index.tolist(), grid.columns.tolist()
    covered = 0
    for merge in merges:
        left, top, right, bottom = range_boundaries(merge)
        down = slice(bisect_left(rows, top), bisect_right(rows, bottom))
        across = slice(bisect_left(columns, left), bisect_right(columns, right))
        covered += cells[down, across].size
        if covered > cells.size:
            raise InputError(f"{name} has merged ranges that overlap.")
        if top in grid.index and left in grid.columns:
            cells[down, across] = cells[down.start, across.start]
    grid[:] = cells


def _refuse_faults(sheet: Sheet, cells: pd.DataFrame, header: Header, name: str) -> None:
    """Those in a title, or in a column without a name, do no harm."""
    named = cells.columns
    if header.names is not None:
        named = named[[bool(each) for each in header.names]]
    problems = [
        Problem(row, f"cell {get_column_letter(column)}{row} holds {fault}")
        for (row, column), fault in sheet.faults.items()
        if row in cells.index and column in named
    ]
    refuse(name, problems)

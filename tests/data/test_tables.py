import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from cosim.errors import InputError
from cosim.matrices import read_matrix, read_table
from cosim.matrices.units import parse_unit, split_unit

VALUES = [[0.1, 1.5e-6], [0.2, 3e-6], [0.3, 5.25e-6]]
BODY = "0.1,1.5e-6\n0.2,3e-6\n0.3,5.25e-6\n"
CLEAN = f"Voltage (V),Current (A)\n{BODY}"
SETTINGS = "SetupTitle, I/V Sweep\n" + "TestParameter, Value, 0.1, 5, 1e-3\n" * 200
KEYSIGHT = "DataName, Voltage (V), Current (A)\n" + "".join(f"DataValue, {v}, {i}\n" for v, i in VALUES)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text):
        path.write_bytes(text.encode())
        return read_table(path)

    return read


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (",", ";", "\t", "|", "  ")),
        *(CLEAN.replace(",", separator).replace(".", ",") for separator in ";\t"),
        CLEAN.replace("\n", ",\r\n\r\n"),
        f"Chip 7\nTemperature,25\nPoints,3\n\n{CLEAN}",
        f"# {CLEAN}",
        f"Voltage,Current\nV,A\n{BODY}",
        (SETTINGS + KEYSIGHT).replace("\n", "\r\n"),
    ],
)
def test_same_table_however_it_is_written(read, text):
    table = read(text)
    assert table.names == ["Voltage (V)", "Current (A)"]
    assert table.matrix().tolist() == VALUES
    assert table.numbers(1).tolist() == [row[1] for row in VALUES]


def test_repeated_records_are_blocks(read):
    assert read(2 * (SETTINGS + KEYSIGHT)).blocks.tolist() == [0, 0, 0, 1, 1, 1]


def test_only_the_columns_in_use_must_be_numbers(read):
    table = read("Cell #,When,G (uS)\nA1,2026-01-02 10:00,5\nA2,#REF,6\n")
    assert (table.labels(0), table.numbers(2).tolist()) == (["A1", "A2"], [5, 6])


@pytest.mark.parametrize("separator", ",\t;")
def test_ragged_columns(read, separator):
    table = read(("1.5,2.5,3.5\n" * 3 + "1.5,2.5,\n" + ",2.5,\n" * 50).replace(",", separator))
    assert [len(table.quantities(column, ragged=True)[0]) for column in range(3)] == [4, 54, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{CLEAN}0.4,\n0.5,1", "line 5, column 2 is empty"),
        (f"{CLEAN}0.4,NaN", "line 5, column 2 is 'NaN'"),
        (f"V,I\n0,oops\n{BODY}", "line 2, column 2 is 'oops'"),
        (f"{CLEAN}0.4,1,2", "line 5, column 3 is one too many"),
        (f"{SETTINGS}{KEYSIGHT}DataValue, , 1\n{KEYSIGHT}", "line 206, column 2 is empty"),
        ("1.5 2.5\n1.5 2.5\n1.5", "line 3, column 2 is missing"),
        ('a,b\n1,"7,542"\n2,"12,100"', "decimals or thousands"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        table = read(text)
        [table.quantities(column, ragged=True) for column in (0, 1)]


def test_workbooks(tmp_path):
    data, settings = [["AV", "AI"], *VALUES], [["Start", 0.1], ["Stop", 0.3, 1, 2]]
    path = workbook(tmp_path / "k.xlsx", Settings=settings, Data=data, Calc=[])
    assert (read_table(path).names, read_matrix(path).tolist()) == (["AV", "AI"], VALUES)
    path = workbook(tmp_path / "k.xlsx", Run1=data, Run2=[[], *data, [0.4, None]])
    with pytest.raises(InputError, match="'Run1', 'Run2'"):
        read_table(path)
    with pytest.raises(InputError, match="line 6, column 2 is empty"):
        read_table(path, "Run2").numbers(1)
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(InputError, match="not a whole"):
        read_table(path)


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("I (mA)", (1e-3, "A")),
        ("R [MOhm]", (1e6, "ohm")),
        ("G_µS", (1e-6, "S")),
        ("t/ms", (1e-3, "s")),
        ("Time in hours", (3600, "s")),
        ("Conductance (set) (microsiemens)", (1e-6, "S")),
        ("Current at 0.1 V", None),
    ],
)
def test_units_in_headers(name, unit):
    assert parse_unit(split_unit(name)[1]) == unit


@given(st.text('0123456789.,;e-\t\n "#%aSu()'))
def test_any_text_is_read_or_refused(read, text):
    try:
        table = read(text)
        columns = [table.numbers(column) for column in range(table.width)]
    except InputError:
        return
    assert np.size(columns)
    assert np.isfinite(columns).all()

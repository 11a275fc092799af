import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cosim.errors import InputError
from cosim.matrices import read_matrix

G = np.array([[1.5e-6, 2e-6, 3e-6], [4e-6, 5.25e-6, 6e-6]])
CLEAN = "1.5e-6,2e-6,3e-6\n4e-6,5.25e-6,6e-6\n"
FIRST, SECOND = CLEAN.split()
MICRO = "1.5,2,3\n4,5.25,6"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("matrices") / "g.csv"

    def read(text, unit="S", encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_matrix(path, unit)

    return read


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (",", ";", "\t", "|", " ", "   ", ", ", " ; ")),
        *(CLEAN.replace(",", separator).replace(".", ",") for separator in ";\t "),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",,\n", "\n\n,,\n", " # note\n")),
        '"1,5e-6","2e-6","3e-6"\n"4e-6","5,25e-6","6e-6"',
        f"Conductances\nRun 3, read at 0.1 V\n\nA,B,C\n{CLEAN}",
        f"4x3 conductance matrix,,\nDate,2024-01-02\n{CLEAN}",
        "Chip 7 conductances\n" + CLEAN.replace(",", " "),
        f"# from the lab\n% in S\n{CLEAN}// end",
        f"0,1,2\n{CLEAN}",
        f"1,2,3\n{CLEAN}",
        f",0,1,2\n0,{FIRST}\n1,{SECOND}",
        f"Row,c1,c2,c3\n1,{FIRST}\n2,{SECOND}",
        f"r0,{FIRST}\nr1,{SECOND}",
        f",{FIRST}\n,{SECOND}",
        f"g0 (S),g1 (S),g2 (S)\n{CLEAN}",
        f"g0 (uS),g1 [µS],g2_uS\n{MICRO}",
        "1.5 uS,2uS,3000 nS\n4e-6 S,5.25µS,6e-6",
        "1.5 uS 2 uS 3 uS\n4 uS 5.25 uS 6 uS",
    ],
)
def test_same_matrix_however_it_is_written(read, text):
    np.testing.assert_allclose(read(text), G, rtol=1e-15)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read, encoding):
    assert np.array_equal(read(f"Leitwerte für Chip\n{CLEAN}", encoding=encoding), G)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5", [[0.5]]),
        ("0,1", [[0, 1]]),
        ("0,1\n1,0\n1,1", [[0, 1], [1, 0], [1, 1]]),
        ("x0\n0.5\n1", [[0.5], [1]]),
        ("0,05\n0,5", [[0.05], [0.5]]),
        ("0,1,2\n1,0,1", [[1, 0, 1]]),
        ("0,.1,.2\n1,.3,.4\n2,.5,.6", [[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]]),
        ("0,.1\n1,.3", [[0, 0.1], [1, 0.3]]),
        ("50 %,100%", [[0.5, 1]]),
    ],
)
def test_small_shapes(read, text, expected):
    assert read(text, unit="").tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        (f"1e-6,,3e-6\n{CLEAN}", "line 1, column 2 is empty"),
        (f",2e-6,3e-6\n{CLEAN}", "line 1, column 1 is empty"),
        (f"1e-6,2e-6,\n{CLEAN}", "line 1, column 3 is missing"),
        (f"{CLEAN}1,2,3,4", "line 3, column 4 is one too many"),
        (f"{CLEAN}1,nan,3", "line 3, column 2 is 'nan'"),
        (f"{CLEAN}1,1e999,3", "line 3, column 2"),
        (f"{CLEAN}#N/A,2,3", "line 3, column 1"),
        (f"{CLEAN}a,b,c\n{CLEAN}", "line 3, column 1"),
        (f"nan,nan,nan\n{CLEAN}", "line 1, column 1"),
        (f"le-6,2e-6,3e-6\n{CLEAN}", "line 1, column 1"),
        (f"1e-6,oops,oops\n{CLEAN}", "line 1, column 2"),
        (f"1e-6 2e-6 3e-6\n{CLEAN}", "line 1, column 1"),
        (f"a,b,c,d\n{CLEAN}", "column 4 is empty"),
        ("O.5\n0.25\n0.5", "line 1, column 1"),
        ('0.5\n""\n0.25', "line 2, column 1"),
        ("0\n0.5\n0.25", "header or data"),
        ("1,5e-6\n2,5e-6", "one number or two"),
        ("1,5;2.5", "commas inside"),
        ("1u,2u", "line 1, column 1"),
        ("1 kohm,2 kohm", "unit 'kohm'"),
        (f"Conductance in uS\n{MICRO}", "speaks of 'uS'"),
        (f"# unit: microsiemens\n{MICRO}", "speaks of 'microsiemens'"),
        (f"a (uS),b,c\n{MICRO}", "each column one unit"),
        (f"a (x1e-6),b,c\n{MICRO}", "unit 'x1e-6'"),
        (f"a (\ufffdS),b,c\n{MICRO}", "has the unit"),
        ("PK\3\4\0\0\0", "not text"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_npy(tmp_path):
    path = tmp_path / "g.npy"
    np.save(path, np.array([True, False]))
    assert read_matrix(path).tolist() == [[1, 0]]
    np.save(path, np.asfortranarray(G))
    assert np.array_equal(read_matrix(path), G)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="not a whole"):
        read_matrix(path)
    with pytest.raises(InputError, match="No such file"):
        read_matrix(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("array", "cause"),
    [([{}], "objects"), ([1j], "complex"), ([[[1]]], "shape"), ([[1, 2], [np.nan, 3]], "row 2, column 1")],
)
def test_npy_refusals(tmp_path, array, cause):
    np.save(tmp_path / "g.npy", np.array(array))
    with pytest.raises(InputError, match=cause):
        read_matrix(tmp_path / "g.npy")


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(0, 1)),
    st.sampled_from([",", ";", "\t", " "]),
    st.sampled_from(["", "My inputs\n", "# made today\n\n"]),
)
def test_written_values_come_back(read, matrix, separator, title):
    text = title + "\n".join(separator.join(map(repr, row)) for row in matrix.tolist())
    assert np.array_equal(read(text, unit=""), matrix)


@given(st.text('0123456789.,;e-\t\n "#%aSu()'))
def test_any_text_is_read_or_refused(read, text):
    try:
        matrix = read(text)
    except InputError:
        return
    assert matrix.ndim == 2
    assert matrix.size
    assert np.isfinite(matrix).all()

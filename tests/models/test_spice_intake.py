"""Model files are data: what is accepted, what is refused, and that no command survives."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cosim.errors import InputError
from cosim.models.process import Size, process_text
from cosim.models.spice import statements
from cosim.models.spice.expressions import evaluate, tokenize
from cosim.models.spice.fragment import read_fragment
from cosim.models.spice.stimulus import resolve_fragment
from cosim.models.spice.subcircuit import load_subcircuit

CLEAN = ".param vt=0.5\n.model nch nmos level=1 vto={vt} kp=100u\n"


def text_of(path):
    return process_text(path, "tt", {"nfet": "nch"}, [Size("nfet", 1e-6, 1e-6)])


@pytest.fixture
def write(tmp_path):
    def save(content, name="models.lib"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "variant",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        b"* 0.15 \xb5m, 27 \xb0C\n" + CLEAN.encode(),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper().replace(" ", "\t"),
        "My foundry's models\n" + CLEAN + ".end",
        "  .param vt = '0.25 * 2' $ volts\n"
        ".model nch nmos(level=1, ; one\n* note\n\n + vto = vt // x\n+kp=100uA)",
        ".param vt=1\n.options reltol=1e-3 post\n"
        + CLEAN.replace("100u", "100µ")
        + ".model nch nmos level=3\n",
    ],
)
def test_a_file_as_people_save_it(write, variant):
    assert text_of(write(CLEAN)) == text_of(write(variant))


@pytest.mark.parametrize(
    "line",
    [
        ".control\nshell touch {marker}\n.endc",
        "  .CoNtRoL\necho x > {marker}\n.endc",
        ".osdi {marker}",
        "pre_osdi {marker}",
        "shell touch {marker}",
        ".hdl {marker}",
        ".tran 1n 1u",
    ],
)
def test_commands_are_refused_with_their_place(write, tmp_path, line):
    write(CLEAN + line.format(marker=tmp_path / "marker"), "inner.inc")
    with pytest.raises(InputError, match="cannot be used") as caught:
        text_of(write(".include inner.inc\n"))
    assert (caught.value.location.file, caught.value.location.line) == (str(tmp_path / "inner.inc"), 3)


def test_a_command_in_a_comment_never_reaches_ngspice(write, tmp_path, batch):
    marker = tmp_path / "marker"
    path = write(f"* title\n*# echo ran > {marker}\n{CLEAN}")
    circuit = "\nv1 a 0 1\nr1 a 0 1k"
    batch(text_of(path) + circuit, "op")
    assert not marker.exists()
    batch(f".include {path}" + circuit, "op")
    assert marker.exists(), "plain ngspice should run it, or this test proves nothing"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('a1 %v([a]) source\n.model source filesource (file="marker")', "'a1' cannot be used"),
        ("n1 a b compiled", "'n1' cannot be used"),
        ('v1 a b pwl file="marker"', "'file' cannot be used"),
        ("v1 a b external", "'external' cannot be used"),
        ("d1 a b junction\n.model junction numd level=1", "'numd' cannot be used"),
        ('d1 a b junction\n.model junction d is="marker"', "cannot stand in a value"),
        ("m1 a b 0 0 psp w=1u l=1u\n.model psp nmos level=1020", "level 1020"),
        ("r1 a b {rr}\n.param r=1", "Did you mean 'r'"),
        ("r1 a b {p}\n.param p={q} q={p}", "depends on itself"),
        ("r1 a b {f(1)}\n.func f(x) {f(x)}", "calls itself"),
        ("r1 a b {1/0}", "no finite value"),
        ("r1 a b r=1+", "incomplete"),
        ("r1 = 5", "must start with"),
        ("r1 a b 4k7", "unexpected '7'"),
        ("r1 a b {" + "(" * 5000 + "1" + ")" * 5000 + "}", "too deeply"),
        ("r1 a", "needs 2 nodes"),
        ("r1 a b 1\nR1 a b 2", "two elements"),
        ("b1 a b i=v(typo)", "nothing is connected"),
        ("f1 a b vtypo 1", "no voltage source"),
        ("x1 a b part", "contains itself"),
        ("x1 a b a a nfet w=1u l=1u mul=2", "Did you mean 'mult'"),
        ("r1 a vdd 1\n.global vdd", "global node"),
        (".if (1)\n.param r=1\n.endif", "between .if"),
        (".if (1)\nr1 a b 1", "no '.endif'"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_used(write, body, message):
    with pytest.raises(InputError, match=message) as caught:
        load_subcircuit(write(f".subckt part a b\n{body}\n.ends\n"), None, "user")
    assert caught.value.location.line in (2, 3)


def test_an_error_points_into_a_continuation_line(write):
    with pytest.raises(InputError, match=r"models.lib:4:8: unknown parameter 'vt'"):
        text_of(write("\n.model nch nmos\n* vt is below\n+ vto={vt}\n"))


def test_missing_unreadable_and_cyclic_files(write, tmp_path):
    write(".include models.lib\n", "other.inc")
    for content, message in [
        (".include other.inc\n", "other.inc:1:1: models.lib includes itself"),
        (".lib tt\n.lib models.lib tt\n.endl\n", "includes itself"),
        (".include gone.inc\n", "models.lib:1:1: there is no model file"),
        (f".include {tmp_path}\n", "there is no model file"),
        (".lib tt\n" + CLEAN, "no '.endl'"),
        (".subckt a b\n", "no '.ends'"),
        (CLEAN.encode("utf-16"), "UTF-16"),
    ]:
        with pytest.raises(InputError, match=message):
            text_of(write(content))


def test_limits(write, monkeypatch):
    for level in range(50):
        write(f".include deep{level + 1}.inc\n", f"deep{level}.inc")
        write(f".include wide{level + 1}.inc\n" * 2 if level < 30 else "", f"wide{level}.inc")
    with pytest.raises(InputError, match="nested more than 40"):
        text_of(write(".include deep0.inc\n"))
    with pytest.raises(InputError, match="more than 10,000 files"):
        text_of(write(".include wide0.inc\n"))
    doubling = "".join(f".subckt s{i} a\nx1 a s{i + 1}\nx2 a s{i + 1}\n.ends\n" for i in range(30))
    with pytest.raises(InputError, match="20,000 elements"):
        load_subcircuit(write(doubling + ".subckt s30 a\n.ends\n"), None, "user")
    doubling = "".join(f".func f{i}(x) {{f{i + 1}(x)+f{i + 1}(x)}}\n" for i in range(40))
    with pytest.raises(InputError, match="expands to more"):
        text_of(write(doubling + ".func f40(x) {x}\n.model nch nmos vto={f0(1)}\n"))
    monkeypatch.setattr(statements, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than"):
        text_of(write(CLEAN))


def test_arithmetic_agrees_with_ngspice(batch):
    cases = [
        "-2**2",
        "2**3**2",
        "(-2)**3",
        "pow(-2,3)",
        "pwr(-2,3)",
        "2*-3**2",
        "1-2**2",
        "8/2/2",
        "7%4",
        "2^3",
    ]
    cases += ["nint(2.5)", "int(-2.7)", "log(10)", "sgn(-3)", "1||0&&0", "1<2==1", "!0+1", "1+2>2 ? 3 : 4"]
    cases += ["1meg/1k", "1m*2", "3uF*1e6", "1e3k", "min(1,max(2,3))", "2--3", "-2*3+1", "0 ? 1 : 0 ? 2 : 3"]
    deck = "".join(f".param p{i}={{{case}}}\nv{i} n{i} 0 {{p{i}}}\n" for i, case in enumerate(cases))
    found = batch(deck, "op", "print all")
    expected = {case: found[f"n{i}"] for i, case in enumerate(cases)}
    assert {case: evaluate(tokenize(case.lower())) for case in cases} == pytest.approx(expected)


WORDS = ".model .param .func .subckt .ends .if .else .endif .ic .measure .tran .dc .lib .option + *# .control"
WORDS += " tran max find when param par a b nch part nmos r1 v1 b1 e1 f1 m1 x1 k1 q1 w l i value poly pwl 1 0"
WORDS += " 1e999 v(a) i(v1) = = = ( ) { } ' \" , ; ` $ > ? : - ** if scale µ"
SOUP = st.lists(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9).map(" ".join), max_size=3)


@given(SOUP.map("\n".join))
def test_any_text_gives_safe_output_or_an_input_error(tmp_path_factory, soup):
    path = tmp_path_factory.getbasetemp() / "soup.sub"
    path.write_text(f"{CLEAN}.subckt part a b w=1\n{soup}\n.ends\n", encoding="utf-8")
    written = []
    with contextlib.suppress(InputError):
        written.append(load_subcircuit(path, None, "user").text)
    with contextlib.suppress(InputError):
        path.write_text(f".tran 1n 1u\n.measure tran m max v(a)\n{soup}\n", encoding="utf-8")
        written += resolve_fragment(read_fragment(path), {}).lines()
    assert not [bad for bad in (".control", ".lib", "*#", "`", "$", ";", '"') if bad in "".join(written)]

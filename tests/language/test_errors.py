import pytest

from cosim.errors import InputError
from cosim.language import load, with_settings


@pytest.mark.parametrize(
    ("old", "new", "caret", "words"),
    [
        ("wire   =", "wier =", "wier", "Did you mean 'wire'?"),
        ("crossbar array", "crosbar array", "crosbar", "Did you mean 'crossbar'?"),
        ("= oxram", "= oxrm", "oxrm", "Did you mean 'oxram'?"),
        ("= oxram", "= digits", "digits", "'digits' is a perceptron"),
        ("filament_rram", "filament", "filament", "Did you mean 'filament_rram'?"),
        ("filament_rram", 'file("gone.va")', '"gone', "does not exist"),
        ("filament_rram", "pcm(t_set = 2 uA)", "2 uA", "must be a time (s), not a current"),
        ("filament_rram", "pcm(e_read = 40 mV)", "40 mV", "a plain number of eV"),
        ("accuracy >=", "acuracy >=", "acuracy", "Did you mean 'accuracy'?"),
        (">= goal", ">= 85", "85", "write 85 %"),
        (">= goal", ">= 85 V", "85", "not a voltage"),
        (">= goal", "> 100 %", "accuracy", "can never hold"),
        (">= goal", "= goal", "=", "expected a comparison"),
        (">= goal", ">= gaol", "gaol", "Did you mean 'goal'?"),
        ("0.5 ohm", "0.5", "0.5", "Write 0.5 ohm"),
        ("0.5 ohm", "1M", "1M", "1 Mohm for mega, or 1 mohm for milli"),
        ("0.5 ohm", "1K", "1K", "Write 1 kohm"),
        ("0.5 ohm", "1meg", "1meg", "Write 1 Mohm"),
        ("0.5 ohm", "-1 ohm", "-1", "at least 0 ohm"),
        ("0.5 ohm", "0,5 ohm", ",", "decimal point"),
        ("0.5 ohm", "1 ohm + 1 V", "1 ohm", "cannot combine"),
        ("0.5 ohm", "1 ohm / 0", "0", "division by zero"),
        ("0.5 ohm", "1e999999999999999999999 ohm", "1e9", "too large"),
        ("0.2 V", "200m", "200m", "Write 200 mV"),
        ("0.2 V", "200 mv", "200", "200 mV"),
        ("0.2 V", "0 V", "0 V", "cannot be 0"),
        ("0.2 V", "-2 V", "-2", "supply of 1.8 V"),
        ("20 uS", "20 us", "20", "20 uS"),
        ("20 uS", "1 uS", "1 uS", "must be above g_min"),
        ("epochs  = 3", "epochs = 2.5", "2.5", "whole number"),
        ("epochs  = 3", "rate = 1", "rate", "given twice"),
        ("param goal", "param array = 1\nparam goal", "crossbar", "defined twice"),
        ("84 %", "2 * goal", "goal", "cycle: goal -> goal"),
        ("[784, 10]", "[100, 10]", "[100", "start with 784"),
        ("[784, 10]", "[784, 1e6, 10]", "[784", "more than the limit"),
        ("[784, 10]", "[784, 10", "crossbar", "']'"),
        ("[784, 10]", "[" * 5000 + "]" * 5000, "[", "nests deeper"),
        ("0.5 ohm", "+".join(["1 ohm"] * 5000), "", "nests deeper"),
        ("crossbar = array", "", "train", "has no crossbar"),
        ("crossbar = array", "check accuracy > 0", "accuracy", "cannot hold a 'check'"),
        ("g_min = 1 uS", "", "device", "needs 'g_min'"),
        ("param goal", "process a {}\nprocess b {}\nparam goal", "crossbar", "several process blocks"),
    ],
    ids=lambda text: text[:20],
)
def test_errors_point_at_their_cause(old, new, caret, words, quickstart_text, load_text):
    with pytest.raises(InputError) as caught:
        load_text(quickstart_text.replace(old, new))
    assert words in str(caught.value)
    at = caught.value.location
    assert at.text[at.column - 1 :].startswith(caret)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["gaol=1"], "Did you mean 'goal'?"),
        (["epochs=1"], "Did you mean 'training.epochs'?"),
        (["train.epochs=1"], "Did you mean 'training'?"),
        (["goal=80"], "'goal' is set at --set"),
        (["goal"], "expected '='"),
        ([""], "expected a name"),
        (["training.checks=[]"], "no key 'checks'"),
        (["training.limit=10k"], "Write 10000"),
        (["array.device.g_max=1uS"], "its own name"),
        (["array.access=none", "array.access.w=1um"], "no value whose part"),
        (["array.access=none", "array.drive=gates"], "needs an access transistor"),
        (["array.audit_reads=2"], "at least 3"),
        (["oxram.model=file(cell.va)"], "in quotes"),
        (["oxram.model.i0=1m"], "ambiguous"),
        (["oxram.model.no_such=1"], "no_such"),
        (["oxram.state_range=[1, 0]"], "low below high"),
        (["oxram.state=x", "oxram.state_range=[[0, 1], [0, 2]]"], "one range for each state"),
        (["process.corner=typical"], "no corner 'typical'"),
        (["process.nmos=nch"], "no library"),
        (['process.nmos="n; shell ls"'], "must be a name"),
        (["process.temperature=2 * 27 degC"], "no meaning"),
        ({"array.wire": float("inf")}, "finite number"),
        ({"array.wire": 10**400}, "finite number"),
        ({"training.seed": True}, "not True"),
    ],
)
def test_bad_settings(settings, words, quickstart):
    with pytest.raises(InputError) as caught:
        with_settings(quickstart, settings)
    assert words in str(caught.value)
    assert caught.value.location


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "defines no blocks"),
        ("process a {}".encode("utf-16"), "not UTF-8"),
        ("param g = 1 µS".encode("latin-1"), "not UTF-8"),
        (b"#" * 1_000_001, "limit of 1,000,000"),
        (b"process a {\n", "end of the text; expected a name or '}'"),
        (b'import "design.cosim"', "cycle: design.cosim -> design.cosim"),
        (b'import "."', "is not a file"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_files(content, words, load_text):
    with pytest.raises(InputError, match=words):
        load_text(content)


def test_import_depth_is_limited(tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.cosim").write_text(f'import "{number + 1}.cosim"')
    with pytest.raises(InputError, match="limit of 32"):
        load(tmp_path / "0.cosim")

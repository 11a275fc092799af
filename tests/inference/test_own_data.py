"""Users' datasets, as they are saved."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cosim
from cosim.experiments.images import samples_of
from cosim.imported.model import Model, Product

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 3, 4), np.uint8)
ROWS, LABELS = PIXELS.reshape(30, 12), np.arange(30, dtype=np.uint8) % 4
FRAME = pd.DataFrame(ROWS / 255, columns=[f"p{at}" for at in range(12)])


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def table(frame, **options):
    return lambda: frame.to_csv("t.csv", **options)


@pytest.fixture
def read(design):
    def load(write, name="t.csv", more="", **settings):
        write()
        Path(f"copy-{name}").write_bytes(Path(name).read_bytes())
        dataset = f'files(train = file("copy-{name}"), test = file("{name}"){more})'
        return samples_of(design(dataset=dataset, **settings).blocks["deployed"])

    return load


SEPARATE = ', train_labels = file("{0}"), test_labels = file("{0}")'
FORMS = {
    "npz": (lambda: np.savez("t.npz", X=PIXELS, y=LABELS), "t.npz"),
    "npz unnamed": (lambda: np.savez("t.npz", ROWS / 255, LABELS), "t.npz"),
    "npz one-hot": (lambda: np.savez("t.npz", images=PIXELS, labels=np.eye(4)[LABELS]), "t.npz"),
    "npy": (
        lambda: (np.save("t.npy", PIXELS), np.savetxt("y.txt", LABELS)),
        "t.npy",
        SEPARATE.format("y.txt"),
    ),
    "idx": (
        lambda: (
            Path("t-ubyte").write_bytes(idx(PIXELS)),
            Path("y.gz").write_bytes(gzip.compress(idx(LABELS))),
        ),
        "t-ubyte",
        SEPARATE.format("y.gz"),
    ),
    "pandas": (table(FRAME.assign(target=LABELS)),),
    "decimal commas": (table(FRAME.assign(Label=LABELS), sep=";", decimal=",", index=False),),
    "words": (table(FRAME.assign(species=np.array(["ant", "bee", "cat", "dog"])[LABELS]), index=False),),
    "bare": (lambda: np.savetxt("t.csv", np.c_[LABELS, ROWS / 255], delimiter=","),),
    "bytes": (
        lambda: np.savetxt("t.csv", np.c_[ROWS, LABELS], "%d", ","),
        "t.csv",
        ", label_column = 13, full_scale = 255",
    ),
    "workbook": (lambda: FRAME.assign(label=LABELS).to_excel("t.xlsx", index=False), "t.xlsx"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(read, form):
    data = read(*FORMS[form])
    np.testing.assert_allclose(data.test_images / data.full_scale, ROWS / 255, atol=1e-7)
    assert np.array_equal(data.test_labels, LABELS)
    order = [np.abs(data.test_images.astype(float) - row).sum(axis=1).argmin() for row in data.train_images]
    assert sorted(order) == list(range(30)) != order
    assert np.array_equal(data.train_labels, LABELS[order])


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ((lambda: np.savetxt("t.csv", np.c_[LABELS, ROWS], "%d", ","),), "could be in column 1 or column 13"),
        ((table(pd.DataFrame(ROWS).add_prefix("p").assign(label=LABELS)),), "may be pixels"),
        ((table(FRAME.assign(label=["cat", "Cat."] * 15)),), "may be one class"),
        ((table(FRAME.assign(label=LABELS / 2)),), "sample 2 has the label 0.5"),
        ((table(FRAME.assign(label=LABELS, p3=[0.5, np.nan] * 15), index=False),), "line 3, column 4"),
        ((lambda: np.savez("t.npz", x=PIXELS, y=LABELS[1:]), "t.npz"), "for 29 labels"),
        ((lambda: np.savez("t.npz", x=ROWS * np.nan, y=LABELS), "t.npz"), r"nan at index \[0, 0\]"),
        ((lambda: np.savez("t.npz", x=PIXELS, y=LABELS.astype(object)), "t.npz"), "nothing is unpickled"),
        ((lambda: Path("t").write_bytes(idx(PIXELS)[:-1]), "t"), "does not hold the 30 x 3 x 4 values"),
        ((lambda: Path("t").write_bytes(idx(PIXELS)), "t"), "holds no labels"),
    ],
)
def test_refusals(read, form, message):
    with pytest.raises(cosim.InputError, match=message):
        read(*form)


def test_test_samples_never_stand_in_for_training_ones(infer):
    np.savez("one.npz", x=PIXELS, y=LABELS)
    with pytest.raises(cosim.InputError, match="does not hold both"):
        infer(dataset='file("one.npz")')


@pytest.mark.parametrize("other", [FRAME.iloc[:, ::-1], FRAME.add_prefix("x")], ids=["order", "names"])
def test_both_tables_have_the_same_columns(infer, other):
    FRAME.assign(label=LABELS).to_csv("a.csv")
    other.assign(label=LABELS).to_csv("b.csv")
    with pytest.raises(cosim.InputError, match=r"where a\.csv has 'p0'"):
        infer(dataset='files(train = file("a.csv"), test = file("b.csv"))')


def test_classes_number_the_outputs(read):
    data = read(lambda: np.savez("t.npz", x=PIXELS, y=LABELS + 1), "t.npz", classes=[4, 1])
    assert np.array_equal(data.test_images, ROWS[np.isin(LABELS, (0, 3))])
    assert (data.names, data.test_labels[:3].tolist()) == (("4", "1"), [1, 0, 1])


def test_a_changed_file_is_read_again(infer, small):
    assert infer().measures["test_samples"] == 300
    np.savez("data.npz", x_train=PIXELS, y_train=LABELS, x_test=PIXELS, y_test=LABELS)
    assert infer().measures["test_samples"] == 30


def test_channels_move_to_where_the_network_wants_them():
    layer = Product("layer", ("x",), "y", np.ones((1, 1)), np.ones(1))
    last = np.random.default_rng(0).random((2, 5, 5, 3))
    first = last.transpose(0, 3, 1, 2)
    for given in (first, last):
        for wanted in (first, last):
            assert np.array_equal(Model("net", [layer], {}, "x", wanted.shape[1:]).arranged(given), wanted)


def test_training_holds_the_data_to_its_network(design):
    blocks = "perceptron net {\n sizes = [12, 4]\n}\n"
    blocks += (
        'train training {\n network = net\n dataset = file("data.npz")\n fidelity = abstract\n epochs = 20\n}'
    )
    assert cosim.run(design(blocks), "training", out="out").measures["accuracy"] > 0.6  # of four classes
    with pytest.raises(
        cosim.InputError, match=r"12 values a sample and 4 classes .* 12 inputs and 5 outputs"
    ):
        cosim.run(design(blocks, net__sizes=[12, 5]), "training")
    np.savez("data.npz", x_train=ROWS - 0.5, y_train=LABELS, x_test=ROWS - 0.5, y_test=LABELS)
    with pytest.raises(cosim.InputError, match="training needs values from 0 to 1"):
        cosim.run(design(blocks), "training")

import gzip
import hashlib
import os
import threading
from dataclasses import astuple
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from cosim import datasets
from cosim.datasets import FILES, Source, load_dataset
from cosim.errors import InputError

IMAGES = np.random.default_rng(0).integers(0, 256, (3, 784), dtype=np.uint8)
CONTENTS = {
    file: bytes(16) + IMAGES.tobytes() if "images" in file else bytes(8) + b"\7\0\3" for file in FILES
}


def lay_out(folder, suffix=".gz", pack=gzip.compress):
    folder.mkdir(parents=True, exist_ok=True)
    for file, data in CONTENTS.items():
        (folder / f"{file}{suffix}").write_bytes(pack(data))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Makes 'mnist' a tiny set whose only mirror is the returned folder, served on loopback."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    urls = tuple(f"http://127.0.0.1:{server.server_port}/{folder}/" for folder in ("gone", "mirror"))
    md5 = {file: hashlib.md5(data).hexdigest() for file, data in CONTENTS.items()}
    monkeypatch.setitem(datasets.SOURCES, "mnist", Source("mnist", urls, md5))
    monkeypatch.setattr(datasets, "SYSTEM_FOLDER", tmp_path / "system")
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("COSIM_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "mirror"
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("place", ["own", "system", "cache/datasets"])
@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gzip.compress), ("", bytes), (".gz", bytes)])
def test_local_copies(mirror, tmp_path, place, suffix, pack):
    lay_out(tmp_path / place / "mnist", suffix, pack)
    dataset = load_dataset("mnist")
    assert np.array_equal(dataset.test_images, IMAGES)
    assert dataset.train_labels.tolist() == [7, 0, 3]


def test_download_mends_a_damaged_cache_and_is_kept(mirror, tmp_path):
    lay_out(mirror)
    lay_out(tmp_path / "cache/datasets/mnist", pack=lambda data: gzip.compress(data)[:-9])
    assert np.array_equal(load_dataset("mnist").train_images, IMAGES)
    assert np.array_equal(load_dataset("mnist", download=False).train_images, IMAGES)


def test_wrong_download_is_refused_and_not_kept(mirror, tmp_path):
    lay_out(mirror, pack=lambda data: gzip.compress(data + b"x"))
    with pytest.raises(InputError, match="MD5"):
        load_dataset("mnist")
    assert not (tmp_path / "cache").exists()


def test_users_wrong_file_is_named(mirror, tmp_path):
    lay_out(tmp_path / "own/mnist", "", lambda data: data[:-1])
    with pytest.raises(InputError, match="own/mnist/train-images-idx3-ubyte cannot be used"):
        load_dataset("mnist")


def test_missing_full_set_is_not_replaced_by_the_sample(mirror):
    with pytest.raises(InputError, match=r"(?s)download failed.*COSIM_DATA"):
        load_dataset("mnist")


def test_unknown_name():
    with pytest.raises(InputError, match="Did you mean 'fashion_mnist'"):
        load_dataset("fashion-mnist")


@pytest.mark.parametrize(("name", "first"), [("mnist", [5, 0, 4, 1, 9]), ("fashion_mnist", [9, 0, 0, 3, 0])])
def test_samples(name, first):
    sample = load_dataset(f"{name}_sample")
    assert [array.shape for array in astuple(sample)[:4]] == [(6000, 784), (6000,), (1000, 784), (1000,)]
    assert sample.train_images.dtype == np.uint8
    assert sample.train_labels[:5].tolist() == first


@pytest.mark.skipif(not os.environ.get("COSIM_DATA"), reason="needs the full sets")
@pytest.mark.parametrize("name", ["mnist", "fashion_mnist"])
def test_sample_is_the_start_of_the_full_set(name):
    full = load_dataset(name, download=False)
    assert (len(full.train_images), len(full.test_labels)) == (60_000, 10_000)
    for part, array in list(vars(load_dataset(f"{name}_sample")).items())[:4]:
        assert np.array_equal(array, getattr(full, part)[: len(array)])

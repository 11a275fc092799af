"""A real Dask scheduler and two workers on loopback. They cannot read what the test has written."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
from pytest import approx

from cosim.datasets import load_dataset
from cosim.errors import InputError, SimulatorError
from cosim.locations import shipped

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Every Python process of the cluster starts with this.
BARRIER = """\
import os, sys

def refuse(event, arguments):
    if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
        path = os.path.realpath(os.fsdecode(arguments[0]))
        if path.startswith({hidden!r}) and not path.startswith({own!r}):
            raise PermissionError(13, "It is on another machine", path)

sys.addaudithook(refuse)
"""


@dataclass
class Cluster:
    folder: Path
    hidden: tuple
    stack: ExitStack

    def start(self):
        self.scheduler = self._dask("scheduler", "scheduler", "--port", "0")
        self.workers, self.count = [], 0
        file = self.folder / "scheduler.json"
        self.client = self.stack.enter_context(
            distributed.Client(scheduler_file=str(file), timeout=120, set_as_default=False)
        )
        self.address = self.client.scheduler.address
        return self

    def with_workers(self, count):
        """New ones have empty caches."""
        while len(self.workers) < count:
            self.count += 1
            options = "--nthreads", "1", "--no-nanny", "--local-directory", "."
            self.workers.append(self._dask(f"worker{self.count}", "worker", *options))
        self.client.wait_for_workers(count, timeout=120)
        return self

    def _dask(self, name, *arguments):
        (home := self.folder / name).mkdir()
        file = self.folder / "scheduler.json"
        (home / "sitecustomize.py").write_text(BARRIER.format(hidden=self.hidden, own=(str(home), str(file))))
        environment = {name: value for name, value in os.environ.items() if name != "COSIM_DATA"} | {
            "HOME": str(home),
            "COSIM_CACHE": str(home / "cache"),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")])),
        }
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        with (home / "log").open("w") as log:
            process = psutil.Popen(command, cwd=home, env=environment, stdout=log, stderr=subprocess.STDOUT)
        process.home = home
        self.stack.callback(lambda: process.poll() is None and (process.kill(), process.wait()))
        return process


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    hidden = tmp_path_factory.getbasetemp(), os.environ["COSIM_CACHE"], os.environ.get("COSIM_DATA")
    with ExitStack() as stack:
        paths = tuple(os.path.realpath(path) for path in hidden if path)
        yield Cluster(tmp_path_factory.mktemp("cluster"), paths, stack).start()


@pytest.fixture
def cluster(shared_cluster):
    return shared_cluster.with_workers(2)


@pytest.fixture
def remotely(run, cluster):
    return lambda text, set=(), **options: run(text, set, scheduler=cluster.address, **options)


def numbers(result):
    measures = map(result.measures_at, result.points)
    return [
        {name: repr(x) for name, x in each.items() if not name.endswith(("seconds", "speedup"))}
        for each in measures
    ]


def test_the_cluster_is_on_loopback_and_shares_no_disk(cluster, design_of):
    processes = [cluster.scheduler, *cluster.workers]
    assert {each.laddr.ip for process in processes for each in process.net_connections()} == {"127.0.0.1"}
    reader = [sys.executable, "-c", f"open({str(design_of('').path)!r})"]
    for done in cluster.client.run(subprocess.run, reader, capture_output=True, text=True).values():
        assert "It is on another machine" in done.stderr


@pytest.mark.parametrize("points", [300, pytest.param(1000, marks=pytest.mark.long)])
def test_a_killed_sweep_resumes_on_a_cluster_that_loses_a_worker(
    cluster, design_of, run, started, wait_until, tmp_path, points
):
    def stored():
        return len(list(tmp_path.glob("out/finished-points/v1/*/*.json.gz")))

    sweep = f"""sweep s {{ of = ohm;trials = {points // 100}
        vary part.spread.gain = 10 %;vary process.supply = linear(0.1 V, 10 V, 100) }}"""
    unbroken = run(sweep, jobs=1)
    command = "-m", "cosim", "run", design_of(sweep).path, "s", "--out", "out", "--json"
    killed = started(*command, "--jobs", 2)
    wait_until(lambda: stored() >= points // 2)
    killed.kill()
    killed.wait()
    half = stored()
    resumed = started(*command, "--scheduler", cluster.address)
    wait_until(lambda: stored() >= half + 20 and all(each.children() for each in cluster.workers))
    cluster.workers.pop().kill()
    assert stored() < points
    printed, errors = resumed.communicate()
    assert resumed.returncode == 0, errors
    document = json.loads(printed)["experiments"]["s"]
    expected = [(point.seed, unbroken.measures_at(point)) for point in unbroken.points]
    assert [(point["seed"], point["measures"]) for point in document["points"]] == expected
    assert len({measures["current"] for _, measures in expected}) == stored() == points
    assert document["resumed"] == half
    assert len(list(tmp_path.glob("out/*.html"))) == 1


def test_includes_travel_however_they_are_named(remotely, run, design_of, tmp_path, monkeypatch):
    folder, home = design_of("").path.parent, tmp_path / "home"
    (tmp_path / "pdk/empty").mkdir(parents=True)
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    (tmp_path / "gain.vams").write_text("`define GAIN 3\n")
    model = (folder / "part.va").read_text().replace("<+", "<+ (V(top, bottom) > 0.5 ? `GAIN : 1) *")
    (folder / "part.va").write_text(f'`include "{tmp_path}/gain.vams"\n`include "constants.vams"\n{model}')
    shutil.copy(shipped("netlists") / "generic_process.lib", home)
    (tmp_path / "pdk/home.inc").write_text('.lib "~/generic_process.lib" ss\n')
    (tmp_path / "pdk/absolute.inc").write_text(".include empty/../home.inc\n")
    (folder / "linked").symlink_to(tmp_path / "pdk")
    (folder / "top.lib").write_text(f'.include "{folder}/linked/absolute.inc"\n')
    text = """process p { library = file("top.lib");nmos = generic_nfet;pmos = generic_pfet }
        amplifier amp {};bench loop { of = amp;test = amplifier_ac }
        sweep s { of = [ohm, loop];vary p.supply = 2 V }"""
    result = remotely(text)
    assert result.passed and result.measures_at(result.points[0])["current"] == approx(60e-6, rel=1e-5)
    assert numbers(result) == numbers(run(text, jobs=1))


def test_a_failed_points_deck_comes_back(remotely, tmp_path, monkeypatch):
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "cache"))
    result = remotely("sweep s { of = ohm;vary process.supply = [1 V, 60 V, 2 V] }")
    assert [point.failed for point in result.points] == [False, True, False] and result.exit_status == 3
    deck = result.points[1].runs[0].deck
    assert deck.is_relative_to(tmp_path / "cache")
    done = subprocess.run(["ngspice", "-b", deck.name], cwd=deck.parent, capture_output=True, text=True)
    assert done.returncode == 1 and "flip" in done.stdout + done.stderr


def test_a_search_runs_on_the_cluster(remotely):
    search = "tolerance t { of = ohm;trials = 1;find = process.supply;between = [1 V, 9 V] };"
    result = remotely(search + "sweep s { of = t;vary most = [20 uA, 50 uA] }")
    assert [result.measures_at(point)["limit"] for point in result.points] == approx([2, 5], rel=0.021)


def test_each_table_is_measured_once_and_training_gives_the_same_numbers(
    remotely, run, cluster, tmp_path, monkeypatch
):
    from cosim.experiments.jobs import cluster as module

    def tables(home):
        return {path.name: path.read_bytes() for path in home.glob("cache/calibrations/*.npz")}

    received, keep = [], module.keep_table
    monkeypatch.setattr(module, "keep_table", lambda name, data: (received.append(name), keep(name, data)))
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "cache"))
    array = "crossbar array { device = part;access = none;audit_cells = 256;tile = [64, 4] };"
    text = array + "sweep s { of = training;audits = 3;vary training.rate = linear(0.1, 0.8, 8) }"
    settings = ["digits.crossbar=array", "training.fidelity=calibrated", "training.limit=20"]
    settings.append("part.g_max=90 uS")  # No earlier test has left its tables on a worker.
    result = remotely(text, settings)
    assert result.passed and received and sorted(received) == sorted(tables(tmp_path))
    assert all(tables(each.home).items() >= tables(tmp_path).items() for each in cluster.workers)
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "other"))
    assert numbers(result) == numbers(run(text, settings, jobs=1))


def test_a_network_its_weights_and_own_data_travel_and_are_in_the_key(remotely, design_of, tmp_path):
    from onnx import TensorProto, helper, numpy_helper, save

    def accuracy():
        result = remotely(text, out=tmp_path / "out")
        return result.measures_at(result.points[0])["accuracy"], result.resumed

    folder, weights = design_of("").path.parent, np.eye(4, dtype=np.float32)
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 4])] for name in "xy")
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
    model = helper.make_model(helper.make_graph(nodes, "g", *ends, [numpy_helper.from_array(weights, "w")]))
    save(model, folder / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    for name in ("train", "test"):
        np.savez(folder / f"{name}.npz", x=weights, y=np.arange(4))
    text = """crossbar array { device = part;access = none }
        infer answer { weights = file("net.onnx");crossbar = array;fidelity = abstract
            dataset = files(train = file("train.npz"), test = file("test.npz")) }
        sweep s { of = answer }"""
    assert [accuracy(), accuracy()] == [(1, 0), (1, 1)]
    (folder / "net.data").write_bytes(weights[[1, 0, 2, 3]].tobytes())
    assert accuracy() == (0.5, 0)
    np.savez(folder / "test.npz", x=weights, y=np.array([1, 0, 2, 0]))
    assert accuracy() == (0.75, 0)


def test_a_full_dataset_travels(remotely, run, cluster):
    try:
        load_dataset("mnist", download=False)
    except InputError:
        pytest.skip("needs MNIST in COSIM_DATA")
    text = "sweep s { of = training;vary training.dataset = mnist }"
    assert numbers(remotely(text)) == numbers(run(text, jobs=1))
    assert [path for each in cluster.workers for path in each.home.glob("cache/datasets/mnist/*")]


def test_an_interrupt_ends_ngspice_on_the_workers(
    cluster, endless, design_of, started, busy_ngspice, running, wait_until
):
    process = started("-m", "cosim", "run", design_of(endless).path, "s", "--scheduler", cluster.address)
    busy = wait_until(lambda: [each for worker in cluster.workers for each in busy_ngspice(worker)])
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 130 and errors.splitlines()[-1].startswith("Interrupted. Run the same again")
    wait_until(lambda: not running(busy))


def test_the_point_of_a_worker_that_closes_goes_to_another(
    cluster, endless, design_of, started, busy_ngspice, running, wait_until
):
    """As at the end of a batch job."""
    process = started("-m", "cosim", "run", design_of(endless).path, "s", "--scheduler", cluster.address)
    [first] = wait_until(lambda: list(filter(busy_ngspice, cluster.workers)))
    busy = first.children(recursive=True)
    cluster.workers.remove(first)
    first.terminate()
    first.wait(120)
    wait_until(lambda: process.poll() is not None or busy_ngspice(cluster.workers[0]))
    assert process.poll() is None and not running(busy)


def test_a_scheduler_without_workers_says_so_and_one_that_dies_stops_the_run(run, tmp_path):
    with ExitStack() as stack:
        empty = Cluster(tmp_path, (), stack).start()
        empty.client.close()

        def kill_it(stage, done, total):
            if stage.startswith("Waiting for workers") and empty.scheduler.poll() is None:
                empty.scheduler.kill()

        with pytest.raises(SimulatorError, match=r"has gone\. Run again to resume"):
            run("sweep s { of = ohm;trials = 2 }", scheduler=empty.address, progress=kill_it)


def test_no_scheduler_or_no_dask_is_a_clear_error(run, monkeypatch):
    monkeypatch.setattr("cosim.experiments.jobs.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for wrong in (f"tcp://{address}", f"http://{address}", f"{address}x"):
            with pytest.raises(InputError, match="No Dask scheduler answers at"):
                run("sweep s { of = ohm }", scheduler=wrong)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match="extra 'cluster'"):
            run("sweep s { of = ohm }", scheduler=address)


def test_a_notebook_runs_sweeps_here_and_on_the_cluster(cluster, design_of):
    nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))
    path = design_of("sweep s { of = ohm;vary process.supply = [1 V, 2 V] }").path
    cell = f"""import cosim
for scheduler in (None, {cluster.address!r}):
    result = cosim.run(cosim.load({str(path)!r}), "s", scheduler=scheduler, jobs=1)
    print(*(round(result.measures_at(point)["current"] * 1e6) for point in result.points))"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    outputs = nbclient.execute(notebook, timeout=300).cells[0].outputs
    assert "".join(each.text for each in outputs if each.get("name") == "stdout") == "10 20\n" * 2

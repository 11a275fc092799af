"""One layer of a trained network on an array, in the network's own units."""

from collections.abc import Iterator

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Moment
from cosim.design import Infer, format_quantity
from cosim.errors import InputError
from cosim.imported.model import Product
from cosim.kernels.layer import pair_conductances
from cosim.networks.deployed.cells import READS, Cells
from cosim.networks.deployed.readout import ArrayMaker, Readout, covering

REFERENCE_VECTORS = 128  # what a compensation reads


class MappedLayer:
    """The cells of a layer. `seen` are vectors that it takes in software, from training samples."""

    def __init__(self, block: Infer, product: Product, seen: np.ndarray, depth: int, in_place: bool) -> None:
        self.block, self.product, self.seen, self.depth = block, product, seen, depth
        crossbar, device = block.crossbar, block.crossbar.device
        coverage = block.range_coverage if crossbar.input_resolution else 1
        self.input_range = 1.0 if in_place else covering(seen, coverage)
        self.bias_row = block.bias == "array" and bool(product.bias.any())
        weights = np.vstack([product.weights * self.input_range, *[product.bias] * self.bias_row])
        self.weight_range = 1.0 if in_place else covering(weights, 1)
        digits, worths = self._sliced(weights / self.weight_range)
        self.targets = pair_conductances(digits, np.float32(device.g_min / device.g_max))
        self.worths = (
            worths * self.weight_range / (1 - device.g_min / device.g_max)
        )  # of each slice's current
        self.cells = Cells(crossbar, self.targets.shape, (block.seed, depth))
        self.programmed = self.cells.program(self.targets)

    def _sliced(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Signed shares of the window as [row, output * slice], and what each slice counts for."""
        crossbar = self.block.crossbar
        if not crossbar.cell_bits:
            return weights, np.ones(1)
        levels, top = 2**crossbar.cell_bits, 2 ** (crossbar.cell_bits * crossbar.slices) - 1
        places = levels ** np.arange(crossbar.slices, dtype=np.int32)[::-1]
        codes = np.rint(np.abs(weights, dtype=float).clip(0, 1) * top).astype(np.int32)[..., np.newaxis]
        digits = (
            (codes // places % levels).astype(np.float32) * np.sign(weights)[..., np.newaxis] / (levels - 1)
        )
        return digits.reshape(len(weights), -1), places * (levels - 1) / top

    def passes(self, vectors: np.ndarray) -> Iterator[tuple[np.ndarray | slice, np.ndarray, np.ndarray]]:
        """Which vectors are read, their inputs in [0, 1], and what each answer counts for.

        Negative values take a second pass. A converter clips at its range. Without one, a vector that goes
        beyond the range is scaled down as a whole.
        """
        inputs = np.ones((len(vectors), len(self.targets)), np.float32)
        np.divide(vectors, self.input_range, out=inputs[:, : vectors.shape[1]])
        excess = np.ones((len(vectors), 1), np.float32)
        if not self.block.crossbar.input_resolution:
            inputs /= (excess := np.maximum(np.abs(inputs).max(axis=1, keepdims=True), 1))
        yield slice(None), inputs.clip(0, 1), excess
        if (negative := np.flatnonzero(inputs.min(axis=1) < 0)).size:
            yield negative, (-inputs[negative]).clip(0, 1), -excess[negative]


class DeployedLayer:
    """A layer's cells in their circuit, which holds them within `span`."""

    def __init__(self, mapped: MappedLayer, make_array: ArrayMaker, span: np.ndarray | None) -> None:
        self.mapped, self.span, block = mapped, span, mapped.block
        self.readout = Readout(block.crossbar, mapped.targets.shape, make_array)
        inputs = np.vstack([inputs for _, inputs, _ in mapped.passes(mapped.seen)])
        self.readout.set_adc_ranges(mapped.targets, inputs, block.range_coverage, len(mapped.worths))
        self.gains, self.saturated = np.ones(len(mapped.product.bias)), 0
        self._reference = mapped.seen[:: -(-len(mapped.seen) // REFERENCE_VECTORS)]
        if block.compensation == "drift":
            self.readout.write(self._held(mapped.programmed))
            self._first_current = self._read_reference(0)[1]

    def twin(self, *stream: int) -> Readout:
        return self.readout.twin(self.mapped.cells.random(READS, *stream))

    def multiply(self, readout: Readout, vectors: np.ndarray) -> np.ndarray:
        """`readout` is a `twin`."""
        products = self._products(readout, vectors) * self.gains
        return (products if self.mapped.bias_row else products + self.mapped.product.bias).astype(np.float32)

    def age_to(self, time: float) -> None:
        """Lets the cells drift from their programming to this time, and compensates."""
        mapped = self.mapped
        wanted = mapped.cells.aged(self._held(mapped.programmed), time)
        self.readout.write(held := self._held(wanted))
        if np.abs(held - wanted).sum() > mapped.block.crossbar.audit_tolerance * wanted.sum():
            raise self._beyond_reach(wanted, time)
        beyond = [np.abs(self._held(each) / each - 1) > 1e-5 for each in (mapped.programmed, wanted)]
        self.saturated = max(self.saturated, int(np.sum(beyond[0] | beyond[1])))
        if mapped.block.compensation == "drift":
            current = self._read_reference(1)[1]
            self.gains[:] = self._first_current / current if current else 1
        elif mapped.block.compensation == "gain":
            found = self._read_reference(1)[0]
            exact = self._reference @ mapped.product.weights + mapped.bias_row * mapped.product.bias
            squares = np.sum(found**2, axis=0)
            self.gains = np.divide(
                np.sum(found * exact, axis=0), squares, np.ones_like(squares), where=squares > 0
            )

    def drives(self, vectors: np.ndarray) -> np.ndarray:
        """[read, row]: what is on the rows in each read that these vectors take."""
        passes = self.mapped.passes(vectors)
        return np.vstack([drive for _, inputs, _ in passes for _, drive in self.readout.drives(inputs)])

    def moment(self, label: str, vectors: np.ndarray, among: int, random: np.random.Generator) -> Moment:
        """For the audit: the heaviest read that these vectors take, and others. Batches hold `among`."""
        drives = self.drives(vectors)
        order = np.argsort(-drives.sum(axis=1), kind="stable")
        others = random.permutation(order[1 : max(2, int(drives.any(axis=1).sum()))])
        return self.readout.moment(
            label, drives[[order[0], *others[: READS_PER_MOMENT - 1]]], self.mapped.depth, among
        )

    def _held(self, conductances: np.ndarray) -> np.ndarray:
        return conductances if self.span is None else conductances.clip(*self.span.astype(np.float32))

    def _products(self, readout: Readout, vectors: np.ndarray) -> np.ndarray:
        products = np.zeros((len(vectors), len(self.gains)))
        for chosen, inputs, factors in self.mapped.passes(vectors):
            slices = readout.read(inputs).reshape(len(inputs), len(self.gains), -1)
            products[chosen] += factors * np.einsum("vos,s->vo", slices, self.mapped.worths)
        return products

    def _read_reference(self, occasion: int) -> tuple[np.ndarray, float]:
        """The products of some training vectors, and all the current that they draw."""
        readout = self.twin(0, occasion)
        return self._products(readout, self._reference), readout.total_current

    def _beyond_reach(self, wanted: np.ndarray, time: float) -> InputError:
        assert self.span is not None
        device = self.mapped.block.crossbar.device
        needed, reach = (
            " to ".join(format_quantity(float(g * device.g_max), "S") for g in ends)
            for ends in ((wanted.min(), wanted.max()), self.span)
        )
        return device.error(
            "drift",
            f"after {format_quantity(time, 's')} the cells need {needed}, and its model gives {reach}",
            "Narrow the window from 'g_min' to 'g_max', or use a model with a wider range.",
        )

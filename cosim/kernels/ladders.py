"""Exact solutions of the wires, for cells that carry I = offset + slope * (row voltage - line voltage).

Both kinds of wire are ladders. Walking from the open end, all that lies behind a node acts as one Norton
source, J = source - shunt * V. A cell adds to both, and a wire segment r scales both by 1 / (1 + r * shunt).
Walking back gives the voltages. Nothing is subtracted from a shunt, so float32 is enough.
"""

import numpy as np

from cosim.kernels.compiler import inlined, routine
from cosim.kernels.lanes import load, store
from cosim.kernels.layout import Technology, Workspace
from cosim.kernels.sense import sense_voltage

ONE = np.float32(1)
# A run's first node is at OPEN_VOLTAGE + RESISTANCE * INFLOW + transfer * EXIT_VOLTAGE.
OPEN_VOLTAGE, RESISTANCE, INFLOW, EXIT_VOLTAGE = range(4)


@routine
def solve_rows(technology: Technology, work: Workspace, columns: int, run: int, momentum: np.float32) -> None:
    """Row voltages for the present line voltages. The forecast runs on by `momentum` times the change."""
    r = technology.wire
    for j in range(columns - 1, -1, -1):
        for k in range(run):
            shunt = load(work.slope, (j, k))
            source = shunt * load(work.line_voltage, (j, k)) - load(work.offset, (j, k))
            if j < columns - 1:
                shunt = shunt + load(work.shunt, (j + 1, k))
                source = source + load(work.source, (j + 1, k))
            share = ONE / (r * shunt + ONE)
            store(work.shunt, (j, k), shunt * share)
            store(work.source, (j, k), source * share)
    for j in range(columns):
        for k in range(run):
            before = load(work.row_voltage, (j - 1, k)) if j else load(work.inputs, (k,))
            voltage = before + r * (load(work.source, (j, k)) - load(work.shunt, (j, k)) * before)
            change = voltage - load(work.row_voltage, (j, k))
            store(work.row_forecast, (j, k), voltage + momentum * change)
            store(work.row_voltage, (j, k), voltage)


@routine
def solve_columns(technology: Technology, work: Workspace, columns: int, run: int, lanes: int) -> None:
    """Line voltages and cell currents for the forecast row voltages.

    A gate-driven column's bit line carries the sense line's current the other way, so the two act as one
    wire of twice the resistance.
    """
    r = technology.wire + technology.wire if technology.gate_driven else technology.wire
    _reduce_runs(work, r, columns, run)
    _join_runs(technology, work, columns, run, lanes)
    for j in range(columns):
        inflow, voltage = load(work.ports, (j, INFLOW)), load(work.ports, (j, EXIT_VOLTAGE))
        for k in range(run - 1, -1, -1):
            source = load(work.source, (j, k + 1)) + load(work.transfer, (j, k + 1)) * inflow
            voltage = (ONE - r * load(work.shunt, (j, k + 1))) * voltage + r * source
            across = load(work.row_forecast, (j, k)) - voltage
            store(work.cell_current, (j, k), load(work.offset, (j, k)) + load(work.slope, (j, k)) * across)
            store(work.line_voltage, (j, k), voltage)


@inlined
def _reduce_runs(work: Workspace, r: np.float32, columns: int, run: int) -> None:
    """Each run as a two-port. Slot k + 1 describes cells 0 to k and the segment after them."""
    for j in range(columns):
        store(work.source, (j, 0), 0)
        store(work.shunt, (j, 0), 0)
        store(work.transfer, (j, 0), 1)
        store(work.ports, (j, OPEN_VOLTAGE), 0)
        store(work.ports, (j, RESISTANCE), 0)
    for k in range(run):
        for j in range(columns):
            slope, reach = load(work.slope, (j, k)), load(work.transfer, (j, k))
            shunt = load(work.shunt, (j, k)) + slope
            share = ONE / (r * shunt + ONE)
            driven = load(work.offset, (j, k)) + slope * load(work.row_forecast, (j, k))
            source = (load(work.source, (j, k)) + driven) * share
            transfer = reach * share
            store(work.source, (j, k + 1), source)
            store(work.shunt, (j, k + 1), shunt * share)
            store(work.transfer, (j, k + 1), transfer)
            store(work.ports, (j, OPEN_VOLTAGE), load(work.ports, (j, OPEN_VOLTAGE)) + r * reach * source)
            store(work.ports, (j, RESISTANCE), load(work.ports, (j, RESISTANCE)) + r * reach * transfer)


@inlined
def _join_runs(technology: Technology, work: Workspace, columns: int, run: int, lanes: int) -> None:
    """Chains each column's runs to its sense node, which gives every run's inflow and exit voltage."""
    ports, source, shunt, transfer = work.ports, work.source, work.shunt, work.transfer
    for j in range(columns):
        ports[j, INFLOW, 0] = ports[j, EXIT_VOLTAGE, 0] = 0
    for lane in range(1, lanes):
        for j in range(columns):
            # Until the walk back, a run's inflow is INFLOW - EXIT_VOLTAGE * (its exit voltage).
            behind_source, behind_shunt = source[j, run, lane - 1], shunt[j, run, lane - 1]
            behind_source += transfer[j, run, lane - 1] * ports[j, INFLOW, lane - 1]
            behind_shunt += transfer[j, run, lane - 1] * ports[j, EXIT_VOLTAGE, lane - 1]
            share = ONE / (ONE + behind_shunt * ports[j, RESISTANCE, lane])
            ports[j, INFLOW, lane] = (behind_source - behind_shunt * ports[j, OPEN_VOLTAGE, lane]) * share
            ports[j, EXIT_VOLTAGE, lane] = behind_shunt * transfer[j, run, lane] * share
    last = lanes - 1
    for j in range(columns):
        voltage = work.end_voltage[j] = sense_voltage(
            technology.sense,
            source[j, run, last] + transfer[j, run, last] * ports[j, INFLOW, last],
            shunt[j, run, last] + transfer[j, run, last] * ports[j, EXIT_VOLTAGE, last],
        )
        for lane in range(last, -1, -1):
            inflow = ports[j, INFLOW, lane] - ports[j, EXIT_VOLTAGE, lane] * voltage
            ports[j, INFLOW, lane], ports[j, EXIT_VOLTAGE, lane] = inflow, voltage
            top = ports[j, OPEN_VOLTAGE, lane] + ports[j, RESISTANCE, lane] * inflow
            voltage = top + transfer[j, run, lane] * voltage

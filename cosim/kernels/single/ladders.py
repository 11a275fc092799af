"""Exact solutions of the wires, for cells that are linear.

Both kinds of wire are ladders. Walking from the open end, all that lies behind a node acts as one Norton
source, J = source - shunt * V. A cell adds to both, and a wire segment r scales both by 1 / (1 + r * shunt).
Walking back gives the voltages. Nothing is subtracted from a shunt, so float32 is enough.

A gate-driven column's bit line carries the sense line's current the other way, so the two act as one wire of
twice the resistance.
"""

from cosim.kernels.compiler import inlined
from cosim.kernels.lanes import ONE, Floats, load, spread, store
from cosim.kernels.layout import (
    DRIVEN,
    END_VOLTAGE,
    EXIT_VOLTAGE,
    INFLOW,
    LINE,
    OFFSET,
    OPEN_VOLTAGE,
    REACH,
    RESISTANCE,
    SHARE,
    SHUNT,
    SLOPE,
    SOURCE,
    TRANSFER,
)
from cosim.kernels.sense import VOLTAGE, SenseTable, sensed


@inlined
def reduce_runs(cells: Floats, wires: Floats, ports: Floats, columns: int, run: int) -> None:
    """Each run of each column as a two-port."""
    for j in range(columns):
        source = shunt = open_voltage = resistance = spread(0)
        transfer = spread(1)
        for k in range(run):
            r, slope = load(wires, (k,)), load(cells, (j, k, SLOPE))
            # Two divisions side by side are quicker than a division and then a product.
            divisor = r * shunt + (r * slope + ONE)
            shunt, share = (shunt + slope) / divisor, ONE / divisor
            source = (source + load(cells, (j, k, DRIVEN))) * share
            drop, transfer = r * transfer, transfer * share
            open_voltage, resistance = open_voltage + drop * source, resistance + drop * transfer
            store(cells, (j, k, SOURCE), source)
            store(cells, (j, k, SHARE), share)
            store(cells, (j, k, TRANSFER), transfer)
        store(ports, (j, SOURCE), source)
        store(ports, (j, SHUNT), shunt)
        store(ports, (j, TRANSFER), transfer)
        store(ports, (j, OPEN_VOLTAGE), open_voltage)
        store(ports, (j, RESISTANCE), resistance)


@inlined
def join_runs(sense: SenseTable, ports: Floats, sums: Floats, columns: int, lanes: int) -> None:
    """Chains each column's runs to its sense node, which gives every run's inflow and exit voltage."""
    for j in range(columns):
        ports[j, INFLOW, 0] = ports[j, EXIT_VOLTAGE, 0] = 0
        ports[j, REACH, 0] = ports[j, TRANSFER, 0]
    for lane in range(1, lanes):
        for j in range(columns):
            # Until the walk back, a run's inflow is INFLOW - EXIT_VOLTAGE * (its exit voltage).
            source, shunt, transfer = (
                ports[j, SOURCE, lane - 1],
                ports[j, SHUNT, lane - 1],
                ports[j, TRANSFER, lane],
            )
            share = ONE / (ONE + shunt * ports[j, RESISTANCE, lane])
            inflow, backflow = (
                (source - shunt * ports[j, OPEN_VOLTAGE, lane]) * share,
                shunt * transfer * share,
            )
            ports[j, INFLOW, lane], ports[j, EXIT_VOLTAGE, lane] = inflow, backflow
            ports[j, SOURCE, lane] += transfer * inflow
            ports[j, SHUNT, lane] += transfer * backflow
            ports[j, REACH, lane] = transfer * share
    for j in range(columns):
        voltage = sensed(sense, VOLTAGE, ports[j, SOURCE, lanes - 1], ports[j, SHUNT, lanes - 1])
        sums[j, END_VOLTAGE], reach = voltage, ONE
        for lane in range(lanes - 1, -1, -1):
            inflow = ports[j, INFLOW, lane] - ports[j, EXIT_VOLTAGE, lane] * voltage
            ports[j, INFLOW, lane], ports[j, EXIT_VOLTAGE, lane] = inflow, voltage
            reach = ports[j, REACH, lane] = reach * ports[j, REACH, lane]
            top = ports[j, OPEN_VOLTAGE, lane] + ports[j, RESISTANCE, lane] * inflow
            voltage = top + ports[j, TRANSFER, lane] * voltage


@inlined
def walk_back(cells: Floats, wires: Floats, ports: Floats, columns: int, run: int, rows: bool) -> None:
    """The line voltages. With `rows`, SOURCE and SHUNT then describe the row wires that face them."""
    for j in range(columns - 1, -1, -1):
        inflow, voltage = load(ports, (j, INFLOW)), load(ports, (j, EXIT_VOLTAGE))
        for k in range(run - 1, -1, -1):
            r = load(wires, (k,))
            source = load(cells, (j, k, SOURCE)) + load(cells, (j, k, TRANSFER)) * inflow
            voltage = load(cells, (j, k, SHARE)) * voltage + r * source
            store(cells, (j, k, LINE), voltage)
            if rows:
                shunt = load(cells, (j, k, SLOPE))
                source = shunt * voltage - load(cells, (j, k, OFFSET))
                if j < columns - 1:
                    shunt = shunt + load(cells, (j + 1, k, SHUNT))
                    source = source + load(cells, (j + 1, k, SOURCE))
                share = ONE / (r * shunt + ONE)
                store(cells, (j, k, SHUNT), shunt * share)
                store(cells, (j, k, SOURCE), source * share)

"""The `crossbar` block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from cosim.design.amplifier import Amplifier
from cosim.design.block import Block, Record, key
from cosim.design.device import Device
from cosim.design.kinds import Choice, Count, ListOf, Maybe, Number, Part, Reference
from cosim.design.process import Process
from cosim.design.pulse import DEFAULT_SELECTOR, GENERIC_THICK_RATING, Pulse, ThickTransistor
from cosim.design.transistor import Channel, Transistor

Drive = Literal["rows", "gates"]

MOST_BITS = 24  # all that the kernels' float32 holds
BITS = Count(at_most=MOST_BITS)
SLOT_EDGES = 7  # the word line and the pulse each rise and fall, with a rest after all but the pulse's rise


@dataclass(frozen=True, kw_only=True)
class Crossbar(Block):
    """An array technology. Its size comes from the network or the matrix that uses it."""

    keyword = "crossbar"

    device: Device = key(Reference(Device), "The memory device in each cell.")
    process: Process = key(
        Reference(Process, implied=True), "The transistors, the supply and the temperature.", Process()
    )
    access: Channel | None = key(
        Maybe(Part(Channel, (Transistor, ThickTransistor))),
        "The access transistor of a 1T1R cell, with a thick oxide if it must pass high pulses, "
        "or none for a passive array.",
        Transistor(w=1e-6, l=0.15e-6),
    )
    drive: Drive = key(
        Choice(get_args(Drive)),
        "`rows`: an input in [0, 1] times `read` drives the row wire, and all gates are at the supply. "
        "`gates`: an input of 0 or 1 switches the row's word line, and each bit line is at `read`.",
        "rows",
    )
    read: float = key(
        Number("V", at_least=-100, at_most=100),
        "The read voltage. It is not 0, and with an access transistor its size is at most the supply.",
        0.2,
    )
    read_time: float = key(
        Number("s", above=0, at_most=1), "How long a read lasts, which decides its energy. Assumed.", 100e-9
    )
    wire: float = key(
        Number("ohm", at_least=0, at_most=1e6), "The resistance of one wire segment, a cell pitch long.", 0.0
    )
    tile: tuple[int, int] | None = key(
        Maybe(ListOf(Count(), 2, 2)),
        "`[rows, columns]` of the largest physical array. A larger matrix is cut from index 0, and the "
        "tiles' currents are summed.",
        None,
    )
    sense: Amplifier | None = key(
        Maybe(Reference(Amplifier)),
        "The amplifier that ends each column of each tile. A column's current is then its output over "
        "`-feedback`. With none, an ideal virtual ground does.",
        None,
    )
    set: Pulse | None = key(
        Maybe(Part(Pulse)),
        "The pulse that raises a conductance in training. With none, writes are ideal.",
        None,
    )
    reset: Pulse | None = key(Maybe(Part(Pulse)), "The pulse that lowers it. It goes with `set`.", None)
    selector: ThickTransistor | None = key(
        Maybe(Part(ThickTransistor)),
        "Passes the pulses to a gated device's gate. With none, it is 1 um by 0.5 um.",
        None,
    )
    input_bits: int | None = key(
        Maybe(BITS),
        "With `rows`, the resolution of the DAC on each row; with none, inputs are exact. With `gates`, "
        "inputs are bit-serial, one read for each bit; with none, they have one bit.",
        None,
    )
    adc_bits: int | None = key(
        Maybe(Count(at_least=2, at_most=MOST_BITS)),
        "The resolution, with the sign, of the ADC on each column pair of each tile. With none, it is exact.",
        None,
    )
    cell_bits: int | None = key(
        Maybe(BITS), "A cell is programmed to one of 2^cell_bits even levels. With none, to any value.", None
    )
    slices: int = key(
        Count(at_most=MOST_BITS), "The pairs of cells that hold one weight, each with `cell_bits` of it.", 1
    )
    write_attempts: int = key(
        Count(at_most=1000),
        "Write-and-verify: a cell is read back, and written up to this many times until it is within "
        "`write_tolerance`.",
        1,
    )
    write_tolerance: float = key(
        Number("%", at_least=0, at_most=1), "The error that a verify accepts, as a share of the target.", 0.02
    )
    audit_tolerance: float = key(
        Number("%", at_least=1e-4, at_most=1), "The largest read error that passes the audit.", 0.001
    )
    audit_reads: int = key(Count(at_least=3, at_most=10_000), "How many reads ngspice solves in an audit.", 6)
    # Where row wires couple the columns, twice the cells take ngspice three times as long or more.
    audit_cells: int = key(
        Count(), "The cells in one audited read. A larger tile is audited on a strip of its columns.", 2560
    )
    audit_pulses: int = key(
        Count(at_most=20_000),
        "The most pulses, and the most samples, in each window that ngspice replays.",
        1000,
    )

    @property
    def input_resolution(self) -> int | None:
        """The bits of an input, or None if it is exact."""
        return self.input_bits or (1 if self.drive == "gates" else None)

    @property
    def pulses(self) -> dict[str, Pulse]:
        return {"set": self.set, "reset": self.reset} if self.set and self.reset else {}

    @property
    def pulse_slot(self) -> float:
        """The time that a cell is given for one pulse of either kind."""
        return max(pulse.width + SLOT_EDGES * pulse.edge for pulse in self.pulses.values())

    def check_pulses(
        self, owner: Record, key: str, chosen: ThickTransistor | None, pulses: Sequence[tuple[str, Pulse]]
    ) -> None:
        """Refuses pulses that overstress the transistor that passes them. `owner` chooses it by `key`."""
        process, gated, show = self.process, self.device.compile().gated, Number("V").show
        passing = chosen or (DEFAULT_SELECTOR if gated else self.access)
        thick = isinstance(passing, ThickTransistor)
        if thick and process.library and not process.thick_nmos:
            hint = f"Add 'thick_nmos = NAME' to {process.title}."
            raise owner.error(key, "the cell needs a thick-oxide transistor", hint)
        well = min([0.0, *(pulse.amplitude for _, pulse in pulses)]) if gated else 0.0
        for name, pulse in pulses:
            stress = (
                max(pulse.amplitude if gated else abs(pulse.amplitude), pulse.word or process.supply) - well
            )
            if not passing and pulse.word:
                raise owner.error(name, f"'{name}' has a 'word', but {self.title} has no word lines")
            if passing and not thick and stress > process.supply:
                problem = f"{show(stress)} on an access transistor whose supply is {show(process.supply)}"
                raise owner.error(
                    name, f"'{name}' puts {problem}", f"Write '{key} = thick_nmos(w = 1 um, l = 0.5 um)'."
                )
            if thick and not process.library and stress > GENERIC_THICK_RATING + 1e-9:
                problem = f"{show(stress)} on a transistor that is made for {show(GENERIC_THICK_RATING)}"
                raise owner.error(name, f"'{name}' puts {problem}")

    def _validate_writes(self) -> None:
        gated = self.device.compile().gated
        if self.selector and not gated:
            raise self.error(
                "selector", f"{self.device.title} has no gate, so its pulses pass through 'access'"
            )
        if not (gated or self.access):
            raise self.error("set", "pulses need an access transistor, or they would disturb other cells")
        self.check_pulses(self, "selector" if gated else "access", self.selector, list(self.pulses.items()))

    def _validate(self) -> None:
        if self.pulses:
            self._validate_writes()
        if (self.set or self.reset or self.selector) and not self.pulses:
            given = next(name for name in ("set", "reset", "selector") if getattr(self, name))
            raise self.error(given, "writing by pulses needs both 'set' and 'reset'")
        if self.slices > 1 and not self.cell_bits:
            raise self.error("slices", "'slices' needs 'cell_bits', the bits of a weight in each cell")
        if (bits := self.slices * (self.cell_bits or 1)) > MOST_BITS:
            raise self.error("slices", f"weights of {bits} bits are more than the limit of {MOST_BITS}")
        if self.read == 0:
            raise self.error("read", "'read' cannot be 0 V, because no current would flow")
        if self.access and abs(self.read) > self.process.supply:
            read, supply = map(Number("V").show, (self.read, self.process.supply))
            raise self.error("read", f"a read at {read} is beyond the access transistor's supply of {supply}")
        if self.sense and self.sense.process != self.process:
            raise self.error("sense", f"{self.sense.title} must use the same process, '{self.process.name}'")
        if self.drive == "gates" and not self.access:
            hint = "Write 'access = nmos(w = 1 um, l = 0.15 um)', or 'drive = rows'."
            raise self.error("drive", "'drive = gates' needs an access transistor", hint)

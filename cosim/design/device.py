"""The `device` block."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.design.block import Block, key
from cosim.design.drift import PowerLaw
from cosim.design.kinds import AnyQuantity, File, Instance, ListOf, Maybe, Name, Number, Part, Spread
from cosim.errors import InputError, suggestion
from cosim.locations import shipped

if TYPE_CHECKING:
    from cosim.models import DeviceModel

MAX_STATES = 8
SHARE = Number("%", at_least=0, at_most=1)


def built_in_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("veriloga").resolve().glob("*.va"))}


@dataclass(frozen=True)
class ModelSource:
    """A model file, and the parameters (in SI units) that override its defaults."""

    path: Path
    parameters: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Model(Instance):
    of: type[Any] = ModelSource

    def describe(self) -> str:
        return 'the name of a built-in model, or a file("path")'

    def validate(self, value: Any) -> ModelSource:
        source = super().validate(value)
        parameters = {Name().validate(name): AnyQuantity().validate(x) for name, x in source.parameters}
        if len(parameters) < len(source.parameters):
            raise InputError("gives a parameter twice")
        return ModelSource(File().validate(source.path), tuple(sorted(parameters.items())))


@dataclass(frozen=True, kw_only=True)
class Device(Block):
    """A memory device, and the window of conductance (I/V at 0.1 V) that weights are mapped to."""

    keyword = "device"

    model: ModelSource = key(
        Model(), 'The model. Parameters follow it: `filament_rram(i0 = 1 mA)`, `file("cell.va", i0 = 1 mA)`.'
    )
    state: tuple[str, ...] = key(
        ListOf(Name(), 0, MAX_STATES, single=True),
        "Nodes or parameters that hold the state. The first decides the read. Built-ins know theirs.",
        (),
    )
    state_range: tuple[tuple[float, float], ...] = key(
        ListOf(ListOf(AnyQuantity(), 2, 2), 0, MAX_STATES, single=True), "`[low, high]` of each state.", ()
    )
    g_min: float = key(Number("S", above=0, at_most=1), "The conductance of a weight of 0.")
    g_max: float = key(Number("S", above=0, at_most=1), "The conductance of a weight of 1.")
    spread: tuple[tuple[str, float], ...] | None = key(
        Maybe(Spread()),
        "How the model's parameters vary from device to device: `lognormal(i0 = 5 %)`. Benches draw it from "
        "their seed. So does training by pulses. Other arrays have nominal devices.",
        None,
    )
    programming_error: float = key(
        SHARE, "The standard deviation of a written conductance, as a share of its target.", 0.0
    )
    read_noise: float = key(
        SHARE, "The standard deviation of a cell's conductance from read to read, as a share of it.", 0.0
    )
    stuck_low: float = key(SHARE, "The share of cells that stay at `g_min`, whatever is written.", 0.0)
    stuck_high: float = key(SHARE, "The share of cells that stay at `g_max`.", 0.0)
    drift: PowerLaw | None = key(
        Maybe(Part(PowerLaw)), "How a conductance moves with the time since it was programmed.", None
    )

    def _validate(self) -> None:
        if self.stuck_low + self.stuck_high > 1:
            raise self.error("stuck_high", "'stuck_low' and 'stuck_high' add up to more than all the cells")
        if self.g_min >= self.g_max:
            show = Number("S").show
            raise self.error("g_max", f"g_max ({show(self.g_max)}) must be above g_min ({show(self.g_min)})")
        if len(set(self.state)) < len(self.state):
            raise self.error("state", "'state' names the same state twice")
        if any(low >= high for low, high in self.state_range):
            raise self.error("state_range", "a state's range must be [low, high], with low below high")
        if self.state and self.state_range and len(self.state) != len(self.state_range):
            counts = f"{len(self.state_range)} for {len(self.state)}"
            raise self.error("state_range", f"'state_range' must give one range for each state, not {counts}")

    def compile(self) -> DeviceModel:
        """Read the model file and lower it to SPICE."""
        from cosim.models import load_device  # Designs without a device never build the Verilog-A parser.

        try:
            model = load_device(self.model.path, dict(self.model.parameters), self.state, self.state_range)
        except InputError as error:
            if error.location:
                raise
            raise self.error("model", error.message, error.hint) from None
        for name, _ in self.spread or ():
            if name not in model.parameters:
                message = f"its model has no parameter '{name}' that can vary"
                raise self.error("spread", message, suggestion(name, model.parameters))
        return model

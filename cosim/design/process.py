"""The `process` block."""

from dataclasses import dataclass
from pathlib import Path

from cosim.design.block import Block, key
from cosim.design.kinds import SPICE_NAME, File, Maybe, Number
from cosim.errors import suggestion

GENERIC_CORNERS = ("tt", "ff", "ss", "fs", "sf")


@dataclass(frozen=True, kw_only=True)
class Process(Block):
    """Transistor models and operating conditions. Without one, a design gets one named `process`."""

    keyword = "process"

    library: Path | None = key(
        Maybe(File()), "A SPICE model library. With none, the built-in generic process is used.", None
    )
    corner: str = key(
        SPICE_NAME, f"The library's section. The generic process has {', '.join(GENERIC_CORNERS)}.", "tt"
    )
    nmos: str | None = key(Maybe(SPICE_NAME), "The library's n-channel `.model` or `.subckt`.", None)
    pmos: str | None = key(Maybe(SPICE_NAME), "The library's p-channel `.model` or `.subckt`.", None)
    supply: float = key(Number("V", above=0, at_most=100), "The supply voltage.", 1.8)
    temperature: float = key(Number("degC", above=-273.15, at_most=1000), "The circuit's temperature.", 27.0)
    mismatch: float = key(
        Number("V", at_least=0, at_most=0.1),
        "The standard deviation of the threshold of a transistor of 1 um^2, which falls with the root of the "
        "area. Benches draw it from their seed. Arrays in `train` and `cosim read` have nominal transistors.",
        0.0,
    )

    def _validate(self) -> None:
        for name, model in (("nmos", self.nmos), ("pmos", self.pmos)):
            if self.library and not model:
                hint = f"Add '{name} = NAME', with a .model or .subckt of {self.library.name}."
                raise self.error("library", f"a library needs '{name}'", hint)
            if model and not self.library:
                hint = "Add 'library = file(\"...\")', or leave out nmos and pmos for the generic process."
                raise self.error(name, f"'{name}' names a transistor, but there is no library", hint)
        if not self.library and self.corner not in GENERIC_CORNERS:
            nearest = suggestion(self.corner, GENERIC_CORNERS)
            raise self.error("corner", f"the generic process has no corner '{self.corner}'", nearest)

"""The `process` block."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cosim.design.block import Block, key
from cosim.design.kinds import SPICE_NAME, File, Maybe, Number
from cosim.errors import InputError, suggestion

if TYPE_CHECKING:
    from cosim.models.process import Kind

GENERIC_CORNERS = ("tt", "ff", "ss", "fs", "sf")
TRANSISTOR_KEYS: dict[Kind, str] = {"nfet": "nmos", "pfet": "pmos", "nfet_thick": "thick_nmos"}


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
    thick_nmos: str | None = key(
        Maybe(SPICE_NAME), "The library's thick-oxide n-channel transistor, for write pulses.", None
    )
    supply: float = key(Number("V", above=0, at_most=100), "The supply voltage.", 1.8)
    temperature: float = key(Number("degC", above=-273.15, at_most=1000), "The circuit's temperature.", 27.0)
    mismatch: float = key(
        Number("V", at_least=0, at_most=0.1),
        "The standard deviation of the threshold of a transistor of 1 um^2, which falls with the root of the "
        "area. Benches draw it from their seed. Arrays in `train` and `cosim read` have nominal transistors.",
        0.0,
    )

    def transistors(self) -> dict[Kind, str]:
        """The library's name for each kind of transistor. Empty for the generic process."""
        return {kind: name for kind, key in TRANSISTOR_KEYS.items() if (name := getattr(self, key))}

    def _validate(self) -> None:
        if self.library:
            self._validate_library(self.library)
        elif name := next((TRANSISTOR_KEYS[kind] for kind in self.transistors()), None):
            hint = f"Add 'library = file(\"...\")', or leave out {name} for the generic process."
            raise self.error(name, f"'{name}' names a transistor, but there is no library", hint)
        elif self.corner not in GENERIC_CORNERS:
            nearest = suggestion(self.corner, GENERIC_CORNERS)
            raise self.error("corner", f"the generic process has no corner '{self.corner}'", nearest)

    def _validate_library(self, library: Path) -> None:
        from cosim.models.process import check_process  # Most designs never need the SPICE reader.

        for name in ("nmos", "pmos"):
            if not getattr(self, name):
                hint = f"Add '{name} = NAME', with a .model or .subckt of {library.name}."
                raise self.error("library", f"a library needs '{name}'", hint)
        named = [(TRANSISTOR_KEYS[kind], {kind: name}) for kind, name in self.transistors().items()]
        for name, transistors in [("corner" if "corner" in self.locations else "library", {}), *named]:
            try:
                check_process(library, self.corner, transistors)
            except InputError as error:
                if error.location:
                    raise
                raise self.error(name, error.message, error.hint) from None

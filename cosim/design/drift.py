"""How a programmed conductance moves with time."""

from dataclasses import dataclass

from cosim.design.block import Record, key
from cosim.design.kinds import Number


@dataclass(frozen=True, kw_only=True)
class PowerLaw(Record):
    """G(t) = G0 (t / start)^-nu after `start`, and G0 before. Each cell draws its own nu."""

    keyword = "power_law"

    exponent: float = key(
        Number(at_least=-1, at_most=1), "The mean of nu, which is normal. With a negative one, G rises."
    )
    spread: float = key(Number(at_least=0, at_most=1), "The standard deviation of nu from cell to cell.", 0.0)
    start: float = key(
        Number("s", above=0, at_most=1e10), "The time after programming at which G is G0.", 1.0
    )

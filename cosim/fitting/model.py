"""The model that is fitted: its equations, and the parameters that are free."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from cosim.circuits.probing import CONDUCTANCE_VOLTAGE
from cosim.design import Device, ModelSource, built_in_models, format_quantity
from cosim.design.units import UNITS
from cosim.errors import InputError, suggestion
from cosim.fitting.equations import Evaluator
from cosim.fitting.options import Options
from cosim.fitting.problem import Free
from cosim.language.spelling import write_value
from cosim.models.loading import VERILOG_A_SUFFIXES
from cosim.models.veriloga.declarations import declarations
from cosim.models.veriloga.elaborate import elaborate
from cosim.models.veriloga.execute import Executor
from cosim.models.veriloga.parameters import bind_parameters, range_bound
from cosim.models.veriloga.parse import parse
from cosim.models.veriloga.preprocess import preprocess

LINEAR_SPAN = 100  # A parameter within this factor of its finite upper bound is searched on a linear scale.
LEAST_RATIO, ASSUMED_RATIO = 1.2, 20  # of a window
ENTRIES_PER_LINE = 4
REACH_MARGIN = 1e-4  # leaves room for the rounding of a written block


def built_in(name: str) -> ModelSource:
    return ModelSource(built_in_models()[name])


def measured_window(conductances: np.ndarray, notes: list[str], margin: float = 0.01) -> tuple[float, float]:
    """The range of these conductances, without the share `margin` of them at each end."""
    low, high = map(float, np.quantile(conductances[conductances > 0], [margin, 1 - margin]))
    if high < LEAST_RATIO * low:
        notes.append(f"The data show no window, so g_min is assumed to be g_max / {ASSUMED_RATIO}.")
        low = high / ASSUMED_RATIO
    return low, high


class Model:
    """`presets` stand in for the model's defaults. A state is given as a share of its range."""

    def __init__(self, source: ModelSource, options: Options, presets: Mapping[str, float] = {}) -> None:
        if source.path.suffix.lower() not in VERILOG_A_SUFFIXES:
            raise InputError(f"A fit needs a Verilog-A model, and {source.path.name} is not one.")
        self.source, self.given = source, {**presets, **dict(source.parameters)}
        tree = parse(preprocess(source.path)[0], source.path)
        equations = elaborate(tree, self.given, options.state, options.state_range)
        self.state, self.gated = equations.states[0], len(equations.terminals) == 3
        self.defaults = {symbol.value: value.value for symbol, value in equations.parameters.items()}
        self._evaluator = Evaluator(equations, options.temperature)
        self._executor = Executor(declarations(tree))
        bind_parameters(self._executor, self.given, equations.states)

    def is_built_in(self, name: str) -> bool:
        return self.source.path == built_in_models()[name]

    def free(self, names: tuple[str, ...] | None) -> list[Free]:
        module = self._executor.module
        if names is None:
            hint = f"Give some of these, as in --free a,b: {', '.join(self.defaults)}."
            raise InputError(f"Name the parameters of '{module.name}' to fit.", hint=hint)
        names = tuple(dict.fromkeys(module.aliases.get(name, name) for name in names))
        for name in names:
            if name not in self.defaults:
                why = "an integer, a state, derived from others or part of the structure"
                problem = (
                    f"'{name}' is {why}" if name in module.parameters else f"it has no parameter '{name}'"
                )
                raise InputError(
                    f"Cannot fit '{module.name}': {problem}.", hint=suggestion(name, self.defaults)
                )
        return [self._free(str(name), names) for name in names]

    def _free(self, name: str, others: tuple[str, ...]) -> Free:
        module, start, bounds = self._executor.module, self.defaults[name], [-math.inf, math.inf]
        ranges = [each.children for each in module.parameters[name].constraints if each.children[0] == "from"]
        for end, tree in enumerate(ranges[0][2:4] if len(ranges) == 1 and len(ranges[0]) == 5 else ()):
            moves = any(tree.scan_values(lambda word: word in others))
            if not (moves or math.isnan(limit := range_bound(self._executor, tree))):
                bounds[end] = limit
        low, high = bounds
        step = (high - low) / 10 if high - low <= LINEAR_SPAN * abs(start) else 0.0
        if not start:
            step = min(1.0, (high - low) / 10)
        return Free(name, start, self._unit(name), low, high, step)

    def value_of(self, share: ArrayLike) -> np.ndarray:
        return self.state.low + (self.state.high - self.state.low) * np.asarray(share)

    def current(self, parameters: Mapping[str, float], share: ArrayLike, volts: ArrayLike) -> np.ndarray:
        return self._evaluator.current(parameters, self.value_of(share), volts)

    def conductance(self, parameters: Mapping[str, float], share: ArrayLike) -> np.ndarray:
        return self.current(parameters, share, CONDUCTANCE_VOLTAGE) / CONDUCTANCE_VOLTAGE

    def rate(self, parameters: Mapping[str, float], share: ArrayLike, volts: ArrayLike) -> np.ndarray:
        """In shares per second."""
        rates = self._evaluator.rate(parameters, self.value_of(share), volts)
        return rates / (self.state.high - self.state.low)

    def window(self, parameters: Mapping[str, float], low: float, high: float) -> tuple[float, float]:
        """The part of these conductances that the model reaches."""
        reach = self.conductance(parameters, np.linspace(0, 1, 129))
        return max(low, reach.min() * (1 + REACH_MARGIN)), min(high, reach.max() * (1 - REACH_MARGIN))

    def spelled(self, parameters: Mapping[str, float]) -> str:
        """As a design names the model with these values, four to a line if they are many."""
        own = {name: value for name, value in parameters.items() if name in self.defaults}
        entries = [
            f"{name} = {format_quantity(value, self._unit(name), 7 if name in own else None)}"
            for name, value in (self.given | own).items()
        ]
        keyword, _, path = write_value(Device.key("model").kind, ModelSource(self.source.path)).partition("(")
        entries = [path[:-1], *entries] if path else entries
        if len(entries) <= ENTRIES_PER_LINE:
            return f"{keyword}({', '.join(entries)})" if entries else keyword
        lines = (entries[at : at + ENTRIES_PER_LINE] for at in range(0, len(entries), ENTRIES_PER_LINE))
        return f"{keyword}(\n" + "".join(f"  {', '.join(line)},\n" for line in lines) + ")"

    def _unit(self, name: str) -> str:
        """The one that the model states, if a design takes it as it is."""
        unit = self._executor.module.attributes[name].get("units", "").strip('"')
        return unit if unit in UNITS and UNITS[unit].takes_prefix else ""

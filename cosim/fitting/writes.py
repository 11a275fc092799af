"""Measured ramps, and a model that follows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cosim.design import Device, Process
from cosim.design.pulse import Pulse
from cosim.fitting.audit import audit_ramp
from cosim.fitting.model import Model
from cosim.fitting.problem import Free, Response
from cosim.fitting.ramps import Ramp
from cosim.fitting.result import Estimate, Points
from cosim.fitting.solver import solve
from cosim.fitting.steps import trend
from cosim.fitting.trajectory import Trajectory

AUDITED_STARTS = 8


@dataclass(frozen=True)
class Measured:
    ramps: Sequence[Ramp]

    @cached_property
    def ways(self) -> list[int]:
        return sorted({ramp.way for ramp in self.ramps}, reverse=True)

    @cached_property
    def curves(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.ramps)), [len(ramp.pulses) for ramp in self.ramps])

    @cached_property
    def window(self) -> tuple[float, float]:
        """The least and the greatest conductance, with the noise smoothed away."""
        ends = np.array([np.quantile(trend(ramp)[1], [0, 1]) for ramp in self.ramps])
        return float(ends.min()), float(ends.max())

    def mean_step(self, way: int) -> float:
        own = [ramp for ramp in self.ramps if ramp.way == way]
        return sum(np.ptp(trend(ramp)[1]) for ramp in own) / sum(ramp.pulses[-1] for ramp in own)


@dataclass(frozen=True)
class Writes:
    """`pulses` has the one that raises the conductance under 1, and the other under -1."""

    data: Measured
    model: Model
    pulses: Mapping[int, Pulse]
    parameters: dict[str, float]
    estimates: dict[str, Estimate]
    points: Points

    @classmethod
    def fitted(
        cls,
        data: Measured,
        model: Model,
        pulses: Mapping[int, Pulse],
        free: Sequence[Free],
        seed: int,
        fixed: Mapping[str, float] = {},
    ) -> Writes:
        """Each ramp starts in a state of its own."""
        counts, measured = np.concatenate([(ramp.pulses, ramp.conductances) for ramp in data.ramps], axis=1)
        ways = np.array([ramp.way for ramp in data.ramps])[data.curves]

        def predict(parameters: Mapping[str, float]) -> Response:
            paths = {way: Trajectory(model, {**fixed, **parameters}, pulses[way], way) for way in data.ways}

            def response(starts: np.ndarray, at: np.ndarray) -> np.ndarray:
                values = np.empty(len(at))
                for way, path in paths.items():
                    own = ways[at] == way
                    values[own] = path.after(starts[own], counts[at[own]])
                return values

            return response

        found = solve(predict, free, measured, data.curves, seed)
        points = Points(data.curves, counts, measured, found.fitted, found.predicted, np.ptp(data.window))
        return cls(data, model, pulses, {**fixed, **found.parameters}, found.estimates, points)

    def audit(self, device: Device, process: Process) -> float:
        """From states all over the window."""
        errors = []
        for way in self.data.ways:
            path = Trajectory(self.model, self.parameters, self.pulses[way], way)
            targets = np.linspace(device.g_min, device.g_max, AUDITED_STARTS)
            starts = np.interp(way * targets, way * path.conductances, path.states)
            after = partial(path.after, starts)
            errors.append(audit_ramp(device, process, self.pulses[way], self.model.value_of(starts), after))
        return float(np.max(errors))

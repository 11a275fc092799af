"""The `tolerance` block."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cosim.design.block import key
from cosim.design.ensemble import Ensemble
from cosim.design.experiment import Check, Checks, Experiment, Measure, from_audit
from cosim.design.kinds import Count, Instance, ListOf, Number
from cosim.design.values import TargetName, Value
from cosim.errors import InputError

CONVERGENCE = "converge_samples"
LIMITS = ("limit", "limit_low", "limit_high")

_AMOUNT = Number(at_least=0)
_MEASURES = {
    "limit": Measure(Number(), "The furthest value at which enough trials pass, in the key's unit."),
    "limit_low": Measure(Number(), "The low end of its confidence interval, with the bracket's width."),
    "limit_high": Measure(Number(), "The high end of that interval."),
    "confidence": Measure(
        Number("%", at_least=0, at_most=1), "The interval's level: 95 % or more, given enough trials."
    ),
    "found": Measure(
        Count(at_least=0, at_most=1), "1 if the limit lies in `between`. Otherwise the run fails."
    ),
    CONVERGENCE: Measure(_AMOUNT, "Its mean at the limit, where the experiment has this measure."),
    "runs": Measure(_AMOUNT, "How many times an experiment was run."),
    "seconds": Measure(Number("s", at_least=0), "The time of the whole search."),
}


@dataclass(frozen=True)
class Ends(ListOf):
    item: Instance = Instance(Value)
    shortest: int = 2
    longest: int = 2

    def describe(self) -> str:
        return "two values of the key, as [a, b]"

    def validate(self, value: Any) -> tuple[Value, ...]:
        first, second = ends = super().validate(value)
        if not (first.is_number and second.is_number) or first.data == second.data:
            raise self.refuse(f"[{first.label}, {second.label}]", "A search needs two different numbers.")
        return tuple(sorted(ends, key=lambda end: end.data))


@dataclass(frozen=True, kw_only=True)
class Tolerance(Ensemble):
    """Finds the largest or the smallest value of a key at which the `require` lines hold."""

    keyword = "tolerance"
    MEASURES = _MEASURES

    find: str = key(TargetName(), "The number to search for.")
    between: tuple[Value, Value] = key(Ends(), "The range. One end must pass and the other must fail.")
    trials: int = key(Count(at_most=10_000), "How many seeds are searched. A 95 % interval needs 6.", 6)
    passing: float = key(
        Number("%", at_least=0.01, at_most=0.9999),
        "At the limit, more than this share of the trials pass.",
        0.5,
    )
    resolution: float = key(
        Number("%", at_least=1e-6, at_most=0.5), "The last bracket's width, as a share of the limit.", 0.02
    )
    requirements: tuple[Check, ...] = key(
        Checks(word="require"), "What a trial must meet. Without any, the experiments' own checks.", ()
    )
    overridden: bool = field(default=False, compare=False)  # whether `--set` names the key in `find`

    @property
    def unit(self) -> str:
        return self.between[1].unit

    @property
    def all_checks(self) -> tuple[Check, ...]:
        stated = any(check.measure == "found" for check in self.checks)
        return self.checks if stated else (*self.checks, Check("found", "==", 1, "found == 1"))

    def measures(self) -> Mapping[str, Measure]:
        limits = {name: replace(self.MEASURES[name], values=Number(self.unit)) for name in LIMITS}
        converges = any(CONVERGENCE in member.measures() for member in self.of)
        return {
            name: each for name, each in self.MEASURES.items() if converges or name != CONVERGENCE
        } | limits

    def criteria(self, members: Sequence[Experiment]) -> Sequence[Check]:
        """What a trial of these members must meet."""
        return self.requirements or [
            self.renamed(member.name, check)
            for member in members
            for check in member.checks
            if not (
                from_audit(check.measure)
                or (_abstract(member) and member.measure(check.measure).calibrated_only)
            )
        ]

    def checkable(self, word: str) -> Mapping[str, Measure]:
        return self.member_measures if word == "require" else self.measures()

    def _validate(self) -> None:
        super()._validate()
        if inner := next((member for member in self.of if isinstance(member, Ensemble)), None):
            raise self.error("of", f"a tolerance cannot run {inner.title}")
        for check in self.requirements:
            measure = self.measure(check.measure, check.location, "require")
            if from_audit(check.measure):
                message = f"{self.title} cannot require '{check.measure}', which only an audited run has"
                raise InputError(message, check.location)
            if measure.calibrated_only and all(map(_abstract, self.of)):
                message = f"{self.title} cannot require '{check.measure}' at the fidelity 'abstract'"
                raise InputError(message, check.location)


def _abstract(member: Experiment) -> bool:
    return getattr(member, "fidelity", None) == "abstract"

"""The `tolerance` experiment."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from time import perf_counter

from cosim.design import Design, Experiment, Tolerance
from cosim.design.tolerance import CONVERGENCE
from cosim.design.values import Value
from cosim.errors import InputError, SimulatorError
from cosim.experiments.result import Result, Verdict
from cosim.experiments.search import Finding, Scale, search
from cosim.experiments.trials import Job, Run, dispatching, margin, run_jobs
from cosim.language.validation import validate_variants
from cosim.language.variants import Variants
from cosim.session import Session


@dataclass(frozen=True)
class Probe:
    """One trial at one value. It has a run for each member, and a verdict for each requirement."""

    value: Value
    trial: int
    runs: Sequence[Run]
    verdicts: Sequence[Verdict]

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


@dataclass(frozen=True, kw_only=True)
class ToleranceResult(Result):
    experiment: Tolerance
    variants: Variants
    scale: Scale
    finding: Finding
    probes: Sequence[Probe]  # by value, then by trial
    worst_audits: Mapping[str, Verdict]  # by measure
    resumed: int = 0  # how many of its runs an earlier search had finished

    @property
    def audit_verdicts(self) -> list[Verdict]:
        return list(self.worst_audits.values())


def run_tolerance(design: Design, block: Tolerance, session: Session) -> ToleranceResult:
    started, variants = perf_counter(), Variants(design, block)
    validate_variants(variants)
    low, high = (end.data for end in block.between)
    with dispatching(session) as session:
        prober = _Prober(variants, block, session)
        scale = Scale(low, high, prober.takes_whole_numbers(), block.resolution)
        finding = search(prober.test, scale, block.trials, block.passing)
        # Every trial is run at the limit. The audit is there, or at the ends if the answer rests on those.
        at_limit = [(finding.limit, trial) for trial in range(block.trials) if finding.found]
        prober.test(at_limit, audited=at_limit[:1] or [(low, 0), (high, 0)])
    measures = {
        "limit": finding.limit,
        "limit_low": finding.low,
        "limit_high": finding.high,
        "confidence": finding.confidence,
        "found": int(finding.found),
    }
    if CONVERGENCE in block.measures():
        samples = [
            run.measures.get(CONVERGENCE, math.nan) for at in at_limit for run in prober.probes[at].runs
        ]
        measures[CONVERGENCE] = fmean([each for each in samples if math.isfinite(each)] or [math.nan])
    probes = [prober.probes[place] for place in sorted(prober.probes)]
    audits = [verdict for probe in probes for run in probe.runs for verdict in run.audit]
    audits.sort(key=lambda verdict: -margin(verdict.check, verdict.value or 0))
    worst = {verdict.check.measure: verdict for verdict in audits}
    measures |= {name: verdict.value for name, verdict in worst.items() if verdict.value is not None}
    measures |= {"runs": prober.runs, "seconds": perf_counter() - started}
    return ToleranceResult(
        experiment=block,
        measures=measures,
        variants=variants,
        scale=scale,
        finding=finding,
        probes=probes,
        worst_audits=worst,
        resumed=prober.resumed,
    )


class _Prober:
    def __init__(self, variants: Variants, block: Tolerance, session: Session) -> None:
        self.variants, self.block, self.session = variants, block, session
        self.probes: dict[tuple[float, int], Probe] = {}
        self.runs = self.resumed = 0
        self._done: dict[
            tuple[Experiment, int], Run
        ] = {}  # A member that the key does not reach is run once.

    def value(self, number: float) -> Value:
        return self.variants.targets[self.block.find].number(self.block.between[1], number)

    def takes_whole_numbers(self) -> bool:
        """Asks the design, since a param does not say what its uses will take."""
        low, high = (float(end.data) for end in self.block.between)
        if self.block.unit or not (low.is_integer() and high.is_integer()):
            return False
        try:
            self.variants.at({self.block.find: self.value(low + 0.4142)})
        except InputError:
            return True
        return False

    def test(
        self, places: Sequence[tuple[float, int]], audited: Sequence[tuple[float, int]] = ()
    ) -> list[bool]:
        block, wanted = self.block, dict.fromkeys([*places, *audited])
        values = {number: self.value(number) for number, _ in wanted}
        designs = {number: self.variants.at({block.find: value}) for number, value in values.items()}
        jobs, blamed = {}, {}
        for number, trial in wanted:
            for member in self.variants.members(designs[number]):
                audit = self.session.audit and member.audited and (number, trial) in audited
                if audit or (member, trial) not in self._done:
                    jobs[member, trial] = Job(designs[number], member, block.trial_seed(member, trial), audit)
                    blamed[member, trial] = values[number]
        runs = run_jobs(f"Searching {block.find}", list(jobs.values()), self.session) if jobs else []
        self.runs += len(runs)
        self.resumed += sum(run.resumed for run in runs)
        for key, run in zip(jobs, runs, strict=True):
            self._refuse_failure(run, blamed[key])
            self._done[key] = run
        for number, trial in wanted:
            members = self.variants.members(designs[number])
            done = [self._done[member, trial] for member in members]
            self.probes[number, trial] = Probe(
                values[number], trial, done, list(self._verdicts(members, done))
            )
        return [self.probes[place].passed for place in places]

    def _refuse_failure(self, run: Run, value: Value) -> None:
        """To count it as a failed trial would report the simulator's limit as the circuit's."""
        block = self.block
        if isinstance(run.error, InputError):
            raise self.variants.blame(run.error, {block.find: value})
        if run.error:
            place = f"{block.find} = {value.text} with seed {run.seed}"
            raise SimulatorError(f"{block.title} stopped at {place}: {run.error.message}", run.deck)

    def _verdicts(self, members: Sequence[Experiment], runs: Sequence[Run]) -> Iterator[Verdict]:
        by_name = {member.name: run for member, run in zip(members, runs, strict=True)}
        for check in self.block.criteria(members):
            member, measure = self.block.locate(check.measure)
            value = by_name[member].measures.get(measure, math.nan)
            yield Verdict(check, value, check.holds(value))

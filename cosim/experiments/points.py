"""The points of a sweep: which runs they need, and which of those are audited."""

import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from cosim.design import Design, Experiment, Sweep, Tolerance
from cosim.design.sweep import Condition
from cosim.experiments.trials import Job, Run, run_jobs
from cosim.language.variants import Variants
from cosim.session import Session


@dataclass(frozen=True)
class Point:
    """One trial at one condition. `members` are the experiments there, and each has one of `runs`."""

    condition: Condition
    trial: int  # from 0
    members: Sequence[Experiment]
    runs: Sequence[Run]

    @property
    def seed(self) -> int:
        return self.runs[0].seed

    @property
    def failed(self) -> bool:
        return any(run.error for run in self.runs)


def run_points(variants: Variants, sweep: Sweep, session: Session) -> list[list[Point]]:
    """[condition][trial]. Every condition is built before any is run, and equal experiments are run once."""
    conditions, jobs = list(sweep.conditions()), list[Job]()
    first_job: dict[Hashable, int] = {}  # of an experiment, whose other trials follow it
    plan = []
    for condition in conditions:
        design = variants.at(condition)
        members, starts = variants.members(design), []
        for member in members:
            starts.append(first_job.setdefault(_identity(design, member), len(jobs)))
            if starts[-1] == len(jobs):
                jobs += (Job(design, member, sweep.trial_seed(member, at)) for at in range(sweep.trials))
        plan.append((members, starts))
    for column in range(len(sweep.of)) if session.audit else ():
        starts_here = [(each, starts[column]) for each, (_, starts) in zip(conditions, plan, strict=True)]
        for index in _audited(
            sweep, [pair for pair in starts_here if jobs[pair[1]].experiment.audited], jobs
        ):
            jobs[index] = replace(jobs[index], audit=True)
    runs = run_jobs(f"Sweeping {sweep.name}", jobs, session)
    return [
        [Point(condition, at, members, [runs[start + at] for start in starts]) for at in range(sweep.trials)]
        for condition, (members, starts) in zip(conditions, plan, strict=True)
    ]


def _identity(design: Design, member: Experiment) -> Hashable:
    """All that its measures depend on. A search also depends on what its key does at each end."""
    bare = replace(member, checks=()) if member.checks else member
    if not isinstance(member, Tolerance):
        return bare
    search = Variants(design, member)
    return bare, *(search.members(search.at({member.find: end})) for end in member.between)


def _audited(sweep: Sweep, candidates: Sequence[tuple[Condition, int]], jobs: Sequence[Job]) -> list[int]:
    """The jobs at the lowest and the highest condition, then at other vertices of the grid, then anywhere."""
    if not candidates:
        return []
    chance = random.Random(jobs[candidates[0][1]].seed)
    places = []  # [target][candidate]: from 0 at the least value to 1 at the most, or in the order written
    for target in sweep.targets:
        values = list(dict.fromkeys(condition[target] for condition, _ in candidates))
        if all(value.is_number for value in values):
            values.sort(key=lambda value: value.data)
        place = {value: at / max(1, len(values) - 1) for at, value in enumerate(values)}
        places.append([place[condition[target]] for condition, _ in candidates])
    order = chance.sample(range(len(candidates)), len(candidates))
    height = {at: sum(each[at] for each in places) for at in order}
    vertices = [at for at in order if all(each[at] in (0, 1) for each in places)]
    extremes = [min(order, key=height.__getitem__), max(order, key=height.__getitem__), *vertices]
    starts = list(dict.fromkeys(candidates[at][1] for at in extremes))[: sweep.audits - 1]
    chosen = [start + chance.randrange(sweep.trials) for start in starts]
    every = {start + trial for _, start in candidates for trial in range(sweep.trials)}
    others = sorted(every.difference(chosen))
    return chosen + chance.sample(others, min(len(others), sweep.audits - len(chosen)))

"""A sweep: its datasheet, points and plots."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from rich.console import RenderableType

from cosim.design import Experiment
from cosim.design.values import Value
from cosim.experiments.datasheet import Row
from cosim.experiments.points import Point
from cosim.experiments.sweep import SweepResult
from cosim.reports.datasheet import Sheet
from cosim.reports.exhibits import Data, Plot
from cosim.reports.findings import Finding
from cosim.reports.points import counted, shown
from cosim.reports.report import Files, Report, json_measures
from cosim.reports.rerun import listed_commands, point_command
from cosim.reports.sweep_plots import sweep_plots

MOST_DECKS = 20
MOST_FAULTS = 3
MOST_VARIANTS = 100


class SweepReport(Report[SweepResult]):
    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.result)

    def document(self) -> dict[str, Any]:
        document, result = super().document(), self.result
        checks = [
            entry | self._worst(row) for entry, row in zip(document["checks"], result.rows, strict=True)
        ]
        points = [self._point(point) for point in result.points]
        return document | {"checks": checks, "resumed": result.resumed, "points": points}

    def summary(self) -> Iterator[RenderableType]:
        yield from self.sheet.parts()
        yield listed_commands(self.result, self.sheet.where)

    def headline(self) -> str:
        sweep = self.result.experiment
        members = sweep.of[0].name if len(sweep.of) == 1 else counted(len(sweep.of), "experiment")
        return f"sweep: {members}, {self.sheet.size}"

    def findings(self) -> list[Finding]:
        return [Finding(row, row.unit, self.sheet.worst_place(row), _note(row)) for row in self.result.rows]

    def faults(self) -> list[str]:
        failed = [point for point in self.result.points if point.failed]
        errors = (
            (point, next(run.error for run in point.runs if run.error)) for point in failed[:MOST_FAULTS]
        )
        count = f"{len(failed):,} of {counted(len(self.result.points), 'point')} gave no result."
        listed = [f"At {self.sheet.where(point) or 'its only point'}: {error}" for point, error in errors]
        return ["\n".join([count, *listed])] if failed else []

    def subjects(self) -> list[Experiment]:
        """A number cannot bring in another model or file, but a word can."""
        firsts: dict[tuple[str, Value], Point] = {}
        for point, *_ in self.result.datasheet.grid:
            for target, value in point.condition.items():
                if not value.is_number and len(firsts) < MOST_VARIANTS:
                    firsts.setdefault((target, value), point)
        return [self.result.experiment, *(member for point in firsts.values() for member in point.members)]

    def plots(self) -> Iterator[Plot]:
        return sweep_plots(self.sheet)

    def tables(self) -> dict[str, Data]:
        return {"points": self._points()}

    def _worst(self, row: Row) -> dict[str, Any]:
        entry: dict[str, Any] = {} if row.share is None else {"yield": row.share}
        if point := row.point:
            command = str(point_command(self.result, point, row.column))
            entry["worst"] = {
                "set": _settings(point),
                "seed": point.runs[row.column].seed,
                "command": command,
            }
        return entry

    def _point(self, point: Point) -> dict[str, Any]:
        entry = {
            "set": _settings(point),
            "seed": point.seed,
            "measures": json_measures(self.result.measures_at(point)),
            "passed": self.result.datasheet.passes(point),
        }
        errors = [
            {"experiment": member.name, "message": run.error.message, "deck": run.deck and str(run.deck)}
            for member, run in zip(point.members, point.runs, strict=True)
            if run.error
        ]
        return entry | {"errors": errors} if errors else entry

    def _points(self) -> Data:
        result, targets = self.result, self.result.experiment.targets
        measures = [result.measures_at(point) for point in result.points]
        names = list(dict.fromkeys(name for each in measures for name in each))
        rows = (
            [
                *map(point.condition.get, targets),
                point.trial + 1,
                point.seed,
                *map(each.get, names),
                *self._fate(point),
            ]
            for point, each in zip(result.points, measures, strict=True)
        )
        return Data([*targets, "trial", "seed", *names, "result", "reason", "command"], rows)

    def _fate(self, point: Point) -> tuple[str, str, str]:
        """The command is for the first member that fails, or else for the first of all."""
        reasons = [(str(run.error), at) for at, run in enumerate(point.runs) if run.error]
        reasons = reasons or [(check.text, at) for check, at in self.result.datasheet.missed(point)]
        word = "error" if point.failed else "fail" if reasons else "pass"
        command = point_command(self.result, point, reasons[0][1] if reasons else 0)
        return word, "; ".join(" ".join(text.split()) for text, _ in reasons), str(command)

    def files(self) -> Files:
        """Copies of the decks that failed, which are otherwise only in the cache."""
        folders = {run.deck.parent for point in self.result.points for run in point.runs if run.deck}
        return {
            f"failures/{path.relative_to(folder.parent)}": path.read_bytes()
            for folder in sorted(folders)[:MOST_DECKS]
            for path in folder.rglob("*")
            if path.is_file()
        }


def _note(row: Row) -> str:
    return "" if row.share is None else f"met by {shown(row.share, '%')} of trials"


def _settings(point: Point) -> dict[str, Any]:
    return {target: value.data for target, value in point.condition.items()}

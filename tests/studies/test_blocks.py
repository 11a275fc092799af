"""studies/blocks.cosim: every bench, and each sweep on a part of its points."""

import json
import shlex

import pytest

import cosim
from cosim.locations import studies

STUDY = studies()["blocks"]
BENCHES = [
    *("column", "amplifier_ac", "threshold", "threshold_loop", "firing", "pcm_set"),
    *("gated_write", "gated_retention", "filament_loop", "filament_write", "filament_disturb"),
]


def failures(result):
    return [verdict.check.text for verdict in result.checks if verdict.passed is False]


def test_the_corners_cover_every_bench():
    design = cosim.load(STUDY)
    corners = design.blocks["corners"]
    assert [each.name for each in design.experiments] == [*BENCHES, "corners", "mismatch"]
    assert [member.name for member in corners.of] == BENCHES
    assert [len(axis.rows) for axis in corners.axes] == [5, 3, 3]
    assert all(design.blocks[name].checks for name in BENCHES)


@pytest.mark.parametrize(
    "point", [("tt", 1.8, 27), ("ss", 1.62, 125), ("ff", 1.98, -40)], ids=["nominal", "slow", "fast"]
)
def test_every_bench_passes_at_a_corner(point):
    keys = "process.corner", "process.supply", "process.temperature"
    result = cosim.run(cosim.load(STUDY, dict(zip(keys, point, strict=True))), "corners")
    assert result.passed, failures(result)
    found = result.measures_at(*result.points)
    assert found["threshold_error"] <= (0.01 if point[0] == "tt" else 0.03)
    assert min(found["amplifier_ac.phase_margin"], found["threshold_loop.phase_margin"]) >= 60
    assert sum(verdict.passed is None for verdict in result.checks) == (point[0] != "tt")


@pytest.mark.long
def test_a_few_made_parts_are_good_and_one_reruns_alone(command):
    done = command("run", STUDY, "mismatch", "--set", "mismatch.trials=3", "--json")
    sweep = json.loads(done.stdout)["experiments"]["mismatch"]
    # Three parts cannot show the yield that the study asks for, and nothing else fails.
    assert [check["measure"] for check in sweep["checks"] if not check["passed"]] == ["yield_low"]
    assert sweep["measures"]["yield"] == 1 and sweep["measures"]["yield_low"] == pytest.approx(
        0.025 ** (1 / 3)
    )
    for name in ("offset", "comparator_offset", "pcm_set.g_set", "gated_write.g_set", "filament_write.g_set"):
        assert len({point["measures"][name] for point in sweep["points"]}) == 3

    worst = next(check for check in sweep["checks"] if check["measure"].endswith("threshold_error"))
    alone = json.loads(command(*shlex.split(worst["worst"]["command"])[1:], "--json").stdout)
    assert alone["experiments"]["threshold"]["measures"]["threshold_error"] == worst["value"]


def test_a_poor_circuit_misses_the_limits():
    design = cosim.load(STUDY, ["column_amplifier.compensation=0.2 pF", "homeostatic.switch_size=1"])
    assert failures(cosim.run(design, "threshold")) == ["threshold_error <= 3 %"]
    assert "phase_margin >= 60 deg" in failures(cosim.run(design, "amplifier_ac"))

"""studies/munoz_martin.cosim, without its circuits: tests/spiking has those."""

import numpy as np

import cosim
from cosim.locations import studies

SHORT = {"fashion": "fashion_mnist_sample", "digits": "mnist_sample"}


def test_one_network_learns_ten_images_and_ignores_intruders():
    def mean(name, **settings):
        keys = SHORT | {f"{name}.fidelity": "abstract", f"{name}.intruders": "mnist_sample"} | settings
        designs = (cosim.load(studies()["munoz_martin"], keys | {f"{name}.seed": seed}) for seed in range(8))
        runs = [cosim.run(design, name, jobs=1).measures for design in designs]
        return np.mean([(run["accuracy"], run["false_fires"]) for run in runs], axis=0)

    (accuracy, false_fires), (fixed, _) = mean("fig8"), mean("fig8_fixed")
    assert accuracy > 0.94 and false_fires < 0.03 and 0.75 < fixed < accuracy

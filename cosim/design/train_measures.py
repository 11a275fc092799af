"""The measures of a `train` block."""

from cosim.design.experiment import Measure
from cosim.design.kinds import Number

AMOUNT = Number(at_least=0)
ERROR = Number("%", at_least=0)
SHARE = Number("%", at_least=0, at_most=1)
ENERGY = Number("J", at_least=0)


def of_circuit(values: Number, meaning: str) -> Measure:
    return Measure(values, meaning, calibrated_only=True)


LEARNING = {
    "accuracy": Measure(
        SHARE,
        "The share of test images that are classified correctly after training. With `images` or `pattern` "
        "it is learning accuracy, on those same images.",
    ),
    "held_accuracy": Measure(SHARE, "The lowest accuracy from the end of epoch `hold_from` on."),
    "converge_samples": Measure(AMOUNT, "The samples after which every score reaches `converged_at`."),
    "samples": Measure(AMOUNT, "The number of training steps."),
    "test_samples": Measure(AMOUNT, "The number of test images that are scored."),
    "train_seconds": Measure(
        Number("s", at_least=0),
        "The time of the training steps, without start-up, compilation, calibration, scoring and the audit.",
    ),
}
READS = {
    "read_energy": of_circuit(ENERGY, "The mean energy of a read of one layer in training."),
    "inference_energy": of_circuit(ENERGY, "The mean energy of all the reads for one test image."),
    "audit_error": of_circuit(ERROR, "The worst error of an audited read."),
    "audit_pair_error": of_circuit(ERROR, "The worst error of the difference of a column pair."),
    "audit_energy_error": of_circuit(ERROR, "The worst error of an audited read's energy."),
    "audit_reads": of_circuit(AMOUNT, "The number of reads that ngspice solved."),
    "audit_coverage": of_circuit(SHARE, "The share of the cells that the audit covered."),
    "speedup": of_circuit(
        AMOUNT,
        "ngspice's time for a read over that of a whole training step. With several jobs the audit runs "
        "beside the training, and can slow it.",
    ),
}
PULSED_TRAINING = {
    "pulses": of_circuit(AMOUNT, "With pulses: how many the training steps gave."),
    "pulse_energy": of_circuit(ENERGY, "With pulses: the mean energy of one."),
    "write_energy": of_circuit(ENERGY, "With pulses: the mean energy of all those of one training step."),
    "window_pulses": of_circuit(
        AMOUNT, "With pulses: how many set pulses of mean size take a cell from g_min to g_max."
    ),
    "retention": of_circuit(
        SHARE, "With pulses: the mean share of a written change that outlasts one sample."
    ),
}
PULSED_OFFLOAD = {
    "offload_energy": of_circuit(
        ENERGY, "With a device to offload to: the energy of the pulses of one offload."
    ),
    "offload_levels": of_circuit(AMOUNT, "With one: how many levels of slow decay a cell has."),
    "offload_retention": of_circuit(SHARE, "With one: its `retention`, at those levels if it has any."),
}
WRITE_AUDIT = {
    "audit_write_error": of_circuit(
        ERROR, "With pulses: the worst error of a replayed cell's conductance, as a share of the window."
    ),
    "audit_write_energy_error": of_circuit(ERROR, "With pulses: the worst error of a replay's energy."),
    "audit_pulses": of_circuit(AMOUNT, "With pulses: how many ngspice replayed."),
}

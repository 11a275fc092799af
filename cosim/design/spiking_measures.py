"""The measures of a `train` block whose network is `spiking`."""

from cosim.design.experiment import Measure
from cosim.design.kinds import Number
from cosim.design.train_measures import AMOUNT, ENERGY, ERROR, SHARE, of_circuit

SPIKES = {
    "silence": Measure(SHARE, "Spiking: the share of scored images that made no neuron fire."),
    "false_fires": Measure(SHARE, "Spiking, with `intruders`: the share of those that made a neuron fire."),
    "fires_per_image": Measure(AMOUNT, "Spiking: the mean in training."),
    "slowing": Measure(AMOUNT, "Spiking: the fires in the first quarter of training over those in the last."),
    "threshold_gain": Measure(AMOUNT, "Spiking: the neurons' mean threshold at the end, over their first."),
    "missed_patterns": Measure(SHARE, "Spiking: the pattern slots of training that the detector shut out."),
    "passed_noise": Measure(SHARE, "Spiking: the noise slots that it let in."),
    "pattern_weight": Measure(
        Number("%", at_least=0),
        "Spiking, on a few images: the mean G / g_max from an image's pixels to its neuron.",
    ),
    "background_weight": Measure(Number("%", at_least=0), "The same from its background."),
}
SPIKING_CIRCUIT = {
    "image_energy": of_circuit(ENERGY, "Spiking: the mean energy of a training image, in three parts."),
    "image_read_energy": of_circuit(ENERGY, "That from the bit lines in reads."),
    "image_write_energy": of_circuit(ENERGY, "That of the synapses' pulses."),
    "image_neuron_energy": of_circuit(ENERGY, "That from the neurons' supplies."),
    "fire_time_error": of_circuit(
        ERROR,
        "Spiking: the worst error of a fire's time against ngspice, as a share of the time to that fire.",
    ),
    "wrong_winners": of_circuit(
        AMOUNT, "Spiking: the fires that ngspice gives to another neuron, or to none."
    ),
    "conductance_error": of_circuit(
        ERROR,
        "Spiking: the worst error of a synapse's or neuron's last conductance, as a share of its window.",
    ),
    "window_energy_error": of_circuit(ERROR, "Spiking: the worst error of the energy of what ngspice ran."),
    "compared_fires": of_circuit(AMOUNT, "Spiking: how many fires were compared with ngspice."),
}

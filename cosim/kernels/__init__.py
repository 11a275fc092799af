"""Compiled kernels: arrays in, arrays out. They import nothing else from cosim.

Tools         compiler, interrupts, lanes (a vector type), horner, noise
An array      layout (its memory), cells and sense (its models), array (writes and reads)
Its solvers   single/ for one read, in a learning loop; batch/ for many reads of the same cells
Perceptrons   perceptron (the rule), layer, memory, pulses
Spiking       stdp (the rule), neurons, spikes
"""

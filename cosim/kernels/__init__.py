"""Compiled kernels: arrays in, arrays out. They import nothing else from cosim."""

"""Networks, over one array interface with an implementation for each fidelity."""

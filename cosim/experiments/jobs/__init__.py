"""Carries out the runs of sweeps and searches: once only, in worker processes, here or on a cluster."""

"""Experiments. Each returns named measures, and the verdicts of its checks."""

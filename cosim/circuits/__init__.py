"""Circuits for a design, as decks that ngspice runs."""

import warnings

# Python warns of PySpice's docstrings as it compiles them, which some installers leave to the first import.
warnings.filterwarnings("ignore", ".*invalid escape sequence", SyntaxWarning, ".*PySpice")

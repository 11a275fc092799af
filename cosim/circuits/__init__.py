"""Circuits for a design, as decks that ngspice runs."""

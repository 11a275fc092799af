"""Users' SPICE files, read as data.

statements -> definitions -> flatten -> text. No line is passed through: what reaches ngspice is written
from checked names and evaluated numbers, so nothing in a file can run.
"""

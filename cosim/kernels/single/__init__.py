"""One read of one tile, by relaxation between its rows and its columns. It starts in solver.py."""

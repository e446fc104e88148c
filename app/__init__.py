"""Wingward: wildlife surveys, flight tracks and collision alerts."""

import os

# Our matrices are small, and OpenBLAS's threads spin while they wait: on busy cores a 10 s fit took 10 minutes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

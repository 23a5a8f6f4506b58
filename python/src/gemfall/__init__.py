"""Simulate gemfall's games on this machine or on a Dask cluster, with results for pandas.

The `gemfall` command, which this package installs, plays every round and computes every figure.
"""

from importlib.metadata import version as _version

from ._errors import GemfallError
from ._results import Simulation, Sweep
from ._simulate import simulate
from ._sweep import sweep

__all__ = ["GemfallError", "Simulation", "Sweep", "simulate", "sweep"]
__version__ = _version("gemfall")

"""The earlier name of `probes.matrix.build`."""

from probes.matrix.build import RUNS
from probes.matrix.build import run_scenarios as run_suite

__all__ = ["RUNS", "run_suite"]

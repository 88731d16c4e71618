"""Run a command, and measure its wall time or its memory."""

import contextlib
import subprocess
import time

import psutil


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - start


def peak_megabytes(command: list[str]) -> float:
    """The highest sum of the resident memory of the process and all below it. Sampling slows it, so it is not timed."""
    peak = 0.0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process))
            time.sleep(0.005)
    return peak


def megabytes(process: psutil.Process) -> float:
    """With its workers. 0 if one has just ended."""
    with contextlib.suppress(psutil.Error):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e6
    return 0

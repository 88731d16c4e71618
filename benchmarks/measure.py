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
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.005)
    return peak / 1e6

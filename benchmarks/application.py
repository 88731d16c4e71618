"""Time the screens of `scan open` on a warm store, and the saving of an audit's page."""

import html
import http.client
import json
import re
import statistics
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from benchmarks import measure, trees
from benchmarks.commands import SCAN

FIRST_SCREEN, LATER_SCREEN, MEGABYTES, SAVED_PAGE = 3, 0.3, 500, 2
LONG_CONVERSATION, SMALL_SESSIONS = 100_000, 300


class _Tab:
    """Asks as a browser does when a link is clicked. Keeps the peak of the server's memory, with its workers'."""

    def __init__(self, server: psutil.Popen) -> None:
        self._server, self._url = server, urlsplit(server.stdout.readline().decode().strip())
        self.megabytes = 0.0

    def get(self, path: str) -> str:
        connection = http.client.HTTPConnection(self._url.netloc)
        connection.request("GET", path if path.startswith("/") else self._url.path + path, headers={"Referer": "x"})
        response = connection.getresponse()
        assert response.status == 200, (path, response.status)
        self.megabytes = max(self.megabytes, measure.megabytes(self._server))
        return response.read().decode()

    def link(self, path: str, pattern: str) -> str:
        """The first on that page whose URL holds the pattern, once the page need not wait for the masker."""
        while "data-whole " in (page := self.get(path)):
            self.wait_for("secrets")
        found = re.search(f'href="([^"#]*{pattern}[^"#]*)', page)
        assert found, (path, pattern)
        return html.unescape(found[1])

    def wait_for(self, task: str) -> None:
        while json.loads(self.get(f"tasks/{task}"))["running"]:
            pass

    def time(self, screens: dict[str, str], runs: int) -> dict[str, list[tuple[float, float]]]:
        """For each screen and run, the seconds on the clock and those of the server's processor time."""
        taken: dict[str, list[tuple[float, float]]] = {name: [] for name in screens}
        for _ in range(runs):
            for name, path in screens.items():
                start, used = time.perf_counter(), sum(self._server.cpu_times()[:2])
                self.get(path)
                taken[name].append((time.perf_counter() - start, sum(self._server.cpu_times()[:2]) - used))
        return taken


def report(tree: Path, scratch: Path, runs: int) -> None:
    _screens(tree, scratch, runs)
    _saving(scratch, runs)


def _screens(tree: Path, scratch: Path, runs: int) -> None:
    trees.generate_sessions(scratch / "long", 1, LONG_CONVERSATION)
    inputs = [str(tree), str(scratch / "long"), "--store", str(scratch / "open-store")]
    measure.seconds([SCAN, *inputs, "--json"])
    print(f"scan open, with one more conversation of {LONG_CONVERSATION:,} records", flush=True)
    start = time.perf_counter()
    line = [SCAN, "open", *inputs, "--no-browser", "--acknowledged", str(scratch / "acknowledged.txt")]
    with psutil.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            tab = _Tab(server)
            tab.get("")
            first, used = time.perf_counter() - start, sum(server.cpu_times()[:4])
            _verdict(f"the first screen ({used:.2f} s of processor time)", first, "s", FIRST_SCREEN)
            long = tab.link("conversations?order=calls", "/conversations/")
            screens = {name: name for name in ("findings", "conversations", "calls", "calls?status=denied")}
            screens |= {
                "the long conversation": long,
                "its middle": f"{long}?from={LONG_CONVERSATION // 4}",
                "overview": "",
            }
            screens["a call in it"] = tab.link(screens["its middle"], "/at/")
            for screen in ("conversations", "calls", "calls?status=denied"):
                tab.link(screen, "")
            print(f"their credentials were known after {time.perf_counter() - start:.0f} s", flush=True)
            _table("while the audit runs", tab.time(screens, runs))
            for task, screen in (("audit", "findings"), ("guards", "guards"), ("ledger", "files")):
                tab.get(screen)
                tab.wait_for(task)
                print(f"{screen}: filled in after {time.perf_counter() - start:.0f} s", flush=True)
            screens |= {"guards": "guards", "files": "files"}
            if "/files/" in tab.get("files"):
                screens["one file"] = tab.link("files", "/files/")
            _table("afterwards", tab.time(screens, runs))
            _verdict("the server's memory", tab.megabytes, "MB", MEGABYTES)
        finally:
            server.terminate()


def _table(title: str, taken: dict[str, list[tuple[float, float]]]) -> None:
    print(f"{f'ms, {title}':<32}{'first':>8}{'median':>8}{'processor':>11}")
    medians = {name: [statistics.median(each) for each in zip(*runs, strict=True)] for name, runs in taken.items()}
    for name, (clock, processor) in medians.items():
        print(f"{name:<32}{taken[name][0][0] * 1000:>8.0f}{clock * 1000:>8.0f}{processor * 1000:>11.0f}")
    _verdict("the slowest median", max(clock for clock, _ in medians.values()), "s", LATER_SCREEN)


def _saving(scratch: Path, runs: int) -> None:
    trees.generate_sessions(scratch / "small", SMALL_SESSIONS, 20, "git push --force origin main")
    audit = [SCAN, "audit", str(scratch / "small"), "--no-store"]
    lines = [*audit, "-o", str(scratch / "audit.html")], [*audit, "--json"]
    ratio = statistics.median(measure.seconds(lines[0]) / measure.seconds(lines[1]) for _ in range(runs))
    _verdict(f"saving the audit of {SMALL_SESSIONS} sessions, each with a finding", ratio, "times --json", SAVED_PAGE)


def _verdict(name: str, value: float, unit: str, most: float) -> None:
    print(f"{name}: {value:.2f} {unit}; the target of {most} is {'met' if value <= most else 'MISSED'}", flush=True)

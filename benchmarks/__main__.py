"""Time the full scan beside DuckDB, a bare json.loads loop and jq, each as a whole command on a warm page cache."""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import measure, trees

SCAN = str(Path(sys.executable).with_name("scan"))
DUCKDB = """
import duckdb, sys
duckdb.sql("SET enable_progress_bar = false")
query = '''SELECT type, subtype, version, count(*) FROM read_ndjson(?, ignore_errors = true,
  columns = {type: 'VARCHAR', subtype: 'VARCHAR', version: 'VARCHAR'}) GROUP BY ALL'''
duckdb.execute(query, [sys.argv[1] + "/**/*.jsonl"]).fetchall()
"""
LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            try:
                json.loads(line)
            except ValueError:
                pass
"""
JQ = 'find "$0" -name "*.jsonl" -exec jq -r .type {} + || true'


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--tree", type=Path, help="a transcript tree, which is only read; default: generate one")
    parser.add_argument("--copies", type=int, default=1, help="read so many copies of it, each with fresh ids")
    parser.add_argument("--megabytes", type=int, default=210, help="the size of a generated tree")
    parser.add_argument("--records-per-file", type=int, default=290, help="their mean in a generated tree")
    parser.add_argument("--one-file", action="store_true", help="join the files into one first")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--skip", default="", help="leave out the rows that hold any of these words: jq,loop,store")
    options = parser.parse_args()
    if options.tree and not any(options.tree.rglob("*.jsonl")):
        parser.error(f"no .jsonl file under {options.tree}")
    with tempfile.TemporaryDirectory(prefix="sessionscan-bench-") as folder:
        scratch = Path(folder)
        tree = _tree(options, scratch)
        skipped = [word for word in options.skip.split(",") if word] + ([] if shutil.which("jq") else ["jq"])
        rows = {name: row for name, row in _rows(tree, scratch).items() if not any(word in name for word in skipped)}
        files = list(tree.rglob("*.jsonl"))
        print(f"{sum(file.stat().st_size for file in files) / 1e6:,.0f} MB in {len(files):,} files", flush=True)
        _report(rows, options.runs)


def _tree(options: argparse.Namespace, scratch: Path) -> Path:
    tree: Path = options.tree or scratch / "generated"
    if not options.tree:
        trees.generate(tree, options.megabytes * 10**6, options.records_per_file)
    if options.copies > 1:
        trees.copy_with_fresh_ids(tree, scratch / "copies", options.copies)
        tree = scratch / "copies"
    if options.one_file:
        (scratch / "joined").mkdir()
        with (scratch / "joined" / "all.jsonl").open("wb") as joined:
            for file in sorted(tree.rglob("*.jsonl")):
                joined.write(file.read_bytes().rstrip() + b"\n")
        tree = scratch / "joined"
    return tree


def _rows(tree: Path, scratch: Path) -> dict[str, Callable[[], list[str]]]:
    """Name -> a function that prepares one run and returns its command."""
    store, live = scratch / "store", scratch / "live"
    trees.generate(live, 1)
    (small,) = live.rglob("*.jsonl")
    stored = [SCAN, str(tree), str(live), "--json", "--store", str(store)]

    def first() -> list[str]:
        shutil.rmtree(store, ignore_errors=True)
        return stored

    def appended() -> list[str]:
        with small.open("ab") as file:
            file.write(b'{"type":"mode","mode":"normal"}\n')
        return stored

    return {
        "scan": lambda: [SCAN, str(tree), "--json"],
        "DuckDB, three fields": lambda: [sys.executable, "-c", DUCKDB, str(tree)],
        "json.loads loop": lambda: [sys.executable, "-c", LOOP, str(tree)],
        "jq -r .type": lambda: ["sh", "-c", JQ, str(tree)],
        "scan --store, first": first,
        "scan --store, one file changed": appended,
        "scan --store, none changed": lambda: stored,
        "scan of one small file": lambda: [SCAN, str(small), "--json"],
        "scan --help": lambda: [SCAN, "--help"],
    }


def _report(rows: dict[str, Callable[[], list[str]]], runs: int) -> None:
    memory = {name: measure.peak_megabytes(row()) for name, row in rows.items()}  # this also warms the cache
    times: dict[str, list[float]] = {name: [] for name in rows}
    for _ in range(runs):  # in turn, so that a slow minute weighs on all alike
        for name, row in rows.items():
            times[name].append(measure.seconds(row()))
    scan = statistics.median(times["scan"])
    print(f"{f'median of {runs}':<32}{'seconds':>8}{'range':>14}{'vs scan':>9}{'peak MB':>9}")
    for name, taken in times.items():
        median, spread = statistics.median(taken), f"{min(taken):.2f}-{max(taken):.2f}"
        print(f"{name:<32}{median:>8.2f}{spread:>14}{median / scan:>9.2f}{memory[name]:>9,.0f}")


if __name__ == "__main__":
    main()

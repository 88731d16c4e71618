"""Hand the public side what it may see of an analysis, and nothing else."""

from msgspec import UNSET

from scanner.correlate.counts import Counts, counts_of
from scanner.correlate.tables import Tables
from scanner.pipeline.run import Analysis, for_each
from scanner.public import gate, model
from scanner.public.build import build
from scanner.public.coarse import coarsen


def publish(analysis: Analysis, coarse: bool) -> gate.Document:
    """The scan, through the gate."""
    inventory, request = analysis.inventory, analysis.request
    found = model.Input(
        files=model.Files(**inventory.files),
        damage=model.Damage(**inventory.damage),
        captures=UNSET if analysis.captures is None else model.CaptureInput(**analysis.captures),
    )
    options = model.Options(keep_copies=request.keep_copies, period=request.period() is not None)

    def count(harness: str, tables: Tables) -> Counts:
        retried = int(analysis.retries(harness)["ran"].sum())
        if not tables.frames.private:
            tables.forget_pointers()
        return counts_of(tables, retried)

    counts = for_each(analysis.tables, count)
    document = build(counts, found, inventory.side_files, options, analysis.vocabulary)
    return gate.check(coarsen(document) if coarse else document, analysis.vocabulary)

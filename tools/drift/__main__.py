"""Exits 0 if nothing has drifted, 1 if something has, and 2 if a release could not be checked."""

import argparse
import sys

from probes.errors import ProbeError
from tools.drift import compare
from tools.drift.release import DriftError


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.drift", description=__doc__)
    parser.add_argument(
        "releases", nargs="*", metavar="HARNESS[@VERSION]", help="default: the newest release of each harness"
    )
    status = 0
    for named in parser.parse_args(arguments).releases or compare.READERS:
        harness, _, version = named.partition("@")
        try:
            release = compare.fetch(harness, version or None)
        except (DriftError, ProbeError) as error:
            print(f"drift: cannot check {named}: {error}", file=sys.stderr)
            status = 2
            continue
        findings = compare.findings(release)
        published = sum(map(len, release.words.values()))
        print(f"{harness} {release.version}: {published} published words. Differences: {len(findings) or 'none'}")
        if unlisted := [field for field, words in release.words.items() if not words]:
            print(f"  not checked, since it lists none: {', '.join(unlisted)}")
        for finding in findings:
            print(f"  {finding}")
        status = max(status, bool(findings))
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

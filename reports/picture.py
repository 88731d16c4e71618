"""picture.py SCAN.json PICTURE.png: photograph the findings of a report, and the first chart on hooks."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import scanner

WIDTH = 1140
MARGIN = 8


def photograph(scan: Path, picture: Path, chromium: str) -> None:
    report = scanner.report(json.loads(scan.read_bytes()), format="html", sections=["findings", "hooks", "denials"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": WIDTH, "height": 800})
        page.set_content(report)
        bottom = page.evaluate("document.querySelector('.card:has(figure)').getBoundingClientRect().bottom")
        page.screenshot(path=picture, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN})


if __name__ == "__main__":
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if len(sys.argv) != 3 or browser is None:
        sys.exit(f"{__doc__}\nIt needs Chromium on PATH.")
    photograph(Path(sys.argv[1]), Path(sys.argv[2]), browser)

"""The HTML report as a browser lays it out. Without Chromium it is skipped, but fails where CI is set."""

import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from scanner.public.report import page
from scanner.public.report.outline import compose
from tests.public.samples import STORED

EXAMPLE = STORED.parents[2] / "reports" / "scan.json"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

# For each visible chart: its smallest text, and the texts that are cut off or touch another.
CHARTS = """() => [...document.querySelectorAll('figure')].map(figure => {
  const frame = figure.getBoundingClientRect();
  const texts = [...figure.querySelectorAll('text, li')]
    .map(text => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  const outside = box => box.left < frame.left - 1 || box.right > frame.right + 1;
  const touch = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
  return {
    smallest: Math.min(...texts.map(([, box]) => box.height)),
    spoiled: texts.filter(([, box]) => outside(box) || texts.some(([, other]) => touch(box, other))).map(([t]) => t),
  };
})"""
# Each pair of a text's colour and the colour behind it.
COLOURS = """() => {
  const ground = node => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? ground(node.parentElement) : colour;
  };
  const ink = node => getComputedStyle(node)[node.tagName === 'text' ? 'fill' : 'color'];
  const nodes = document.querySelectorAll('h1, p, li, a, strong, summary, th, td, svg text');
  return [...new Set([...nodes].map(node => ink(node) + '|' + ground(node)))];
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, env={"HOME": str(tmp_path_factory.mktemp("home"))})


@pytest.fixture(scope="module", params=["one", "several"])
def report(request, tmp_path_factory):
    exact, coarse = (json.loads((STORED / name).read_text()) for name in ("exact.json", "coarse.json"))
    example = json.loads(EXAMPLE.read_text())
    labels = ["<script>alert(1)</script>", "W" * 100, "the example"]
    composed = compose(exact) if request.param == "one" else compose(exact, coarse, example, labels=labels)
    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text(page.render(composed), "utf-8")
    return file.as_uri()


def luminance(colour):
    channels = [int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 360])
def test_it_is_readable_and_asks_for_nothing(browser, report, width, scheme):
    tab = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(report)
    tab.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")

    assert (requests, complaints) == ([report], [])
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert "<other>" in tab.inner_text("main")

    charts = tab.evaluate(CHARTS)
    assert len(charts) >= 4
    assert [text for chart in charts for text in chart["spoiled"]] == []
    assert min(chart["smallest"] for chart in charts) >= 10

    for pair in tab.evaluate(COLOURS):
        ink, ground = map(luminance, pair.split("|"))
        assert (ink > ground) == (scheme == "dark"), pair
        assert (max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) >= 4.5, pair
    tab.close()

"""Give out Matplotlib figures and turn them into inline SVG, whatever the user's own Matplotlib settings are."""

import contextlib
import functools
import io
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS_PER_INCH = 72  # one unit of an SVG, and so one CSS pixel, is a point
_SETTINGS: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "scan", "font.size": 12, "text.parse_math": False}


class Drawing:
    """Colours are drawn as stand-ins, and become CSS variables, so that one drawing serves light and dark."""

    def __init__(self, axes: "Axes") -> None:
        self.axes = axes
        self._colours: dict[str, str] = {}
        self._tips: dict[str, str] = {}

    def colour(self, css: str) -> str:
        return self._colours.setdefault(css, f"#abcd{len(self._colours):02x}")

    def tip(self, text: str) -> str:
        """The id to give an artist, for this text to show when the pointer rests on it."""
        name = f"tip-{len(self._tips)}"
        self._tips[name] = text
        return name

    def svg(self) -> str:
        text = io.StringIO()
        figure = self.axes.get_figure(root=True)
        assert figure is not None
        figure.savefig(
            text, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
        return _inline(text.getvalue(), {stand_in: css for css, stand_in in self._colours.items()}, self._tips)


@contextlib.contextmanager
def drawing(width: int, height: int) -> Iterator[Drawing]:
    _load()
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _SETTINGS]):
        figure = Figure((width / _POINTS_PER_INCH, height / _POINTS_PER_INCH), layout="constrained")
        yield Drawing(figure.add_subplot())


@functools.cache
def _load() -> None:
    """Left alone, Matplotlib's first import runs fc-list, and leaves a list of fonts in the user's home folder."""
    with tempfile.TemporaryDirectory() as folder:
        wanted = {"MPLCONFIGDIR": folder, "MPL_IGNORE_SYSTEM_FONTS": "1", "MPLBACKEND": "svg"}
        before = {name: os.environ[name] for name in wanted if name in os.environ}
        os.environ.update(wanted)
        try:
            import matplotlib.figure
            import matplotlib.style  # noqa: F401
        finally:
            for name in wanted:
                del os.environ[name]
            os.environ.update(before)


def _inline(svg: str, colours: Mapping[str, str], tips: Mapping[str, str]) -> str:
    """Several drawings share a page, so ids, clip paths and styles go; the page gives the size and the font."""
    root = ElementTree.fromstring(svg)
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith("}defs")]
        element.attrib.pop("clip-path", None)
        if tip := tips.get(element.attrib.pop("id", "")):
            ElementTree.SubElement(element, "title").text = tip
        if style := element.get("style"):
            style = re.sub(r"font-family: [^;]*;? ?", "", style)
            element.set("style", re.sub(r"#[0-9a-f]{6}", lambda found: colours.get(found[0], found[0]), style))
    root.attrib = {"viewBox": root.attrib["viewBox"]}
    markup = re.sub(r"\s+", " ", ElementTree.tostring(root, encoding="unicode")).replace("> <", "><")
    return re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.[0-9])[0-9]+", r"\1", path[0]), markup)

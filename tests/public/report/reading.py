"""Read a report back, as blocks or as a browser would."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt

from scanner.public.report import markdown
from scanner.public.report.blocks import unmarked
from scanner.public.report.outline import compose


def as_markdown(*documents, **options):
    return markdown.render(compose(*documents, **options))


def sections(outer):
    for section in outer:
        yield section
        yield from sections(section.sections)


def tables(report):
    return [found for section in sections(report.sections) for found in section.tables]


def table(report, title):
    return next(found for found in tables(report) if found.title == title)


def rows(report, title):
    """The other cells of each row, by its first."""
    return {unmarked(first): [unmarked(cell) for cell in rest] for first, *rest in table(report, title).rows}


def findings(report):
    return [unmarked(finding.text) for section in sections(report.sections) for finding in section.findings]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def rendered(text):
    return Parsed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))

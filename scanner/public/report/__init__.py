"""Turn a scan into a report: `outline` composes it from `blocks`, and `markdown` or `page` writes it down."""

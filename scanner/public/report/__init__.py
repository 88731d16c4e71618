"""Reports. `outline` composes the blocks of one from scans, and `markdown` and `page` write them out."""

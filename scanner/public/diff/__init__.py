"""Compare two scans: `places` lines up their tables, `changes` judges them, and `text` puts that in words."""

"""The matrix: its `model`, the `verdicts` that fill it, and ways to `render` and `compare` it."""

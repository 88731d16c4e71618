"""Runs one scenario in any CLI: `launch` starts a worker, which serves the `stub` and drives the CLI, in isolation."""

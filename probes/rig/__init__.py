"""Runs one scenario: `launch` starts a `worker`, which isolates itself, serves the `stub` and drives the CLI."""

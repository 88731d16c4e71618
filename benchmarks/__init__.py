"""Time and memory of a scan beside simpler tools. `make bench` runs it; docs/performance.md has the results."""

"""What reading a file yields, the same for every harness. Workers, memory and the store all derive from `rows`."""

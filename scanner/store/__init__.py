"""Keep each file's folded rows between scans, so that rescans are quick and deleted transcripts still count."""

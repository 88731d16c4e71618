"""Claude Code transcripts, from 1.0."""

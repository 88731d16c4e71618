"""`scan-probe`: drives the real Claude Code and Codex CLIs against a scripted model."""

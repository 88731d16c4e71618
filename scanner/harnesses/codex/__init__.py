"""Codex rollouts, in all four generations."""

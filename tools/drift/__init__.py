"""Compares the vocabulary and the wording with what a release of a CLI publishes."""

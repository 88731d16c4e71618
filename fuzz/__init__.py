"""Coverage-guided fuzzing of the line reader and the record parsers. `make fuzz` runs it."""

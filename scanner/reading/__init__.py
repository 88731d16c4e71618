"""Find files, open them, and split them into JSON objects. Nothing here knows a record type."""

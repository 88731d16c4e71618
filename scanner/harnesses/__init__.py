"""Turn records into rows. Only this package knows a harness's field names."""

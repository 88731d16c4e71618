"""Turn rows into tables: copies dropped, results joined to calls, hook evidence joined into firings."""

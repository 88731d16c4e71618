"""`scan-probe try`: a user's `hooks` meet one call in a `trial`, as a `dry_run`; the `report` comes with `advice`."""

"""Everything that may be published. It sees folded columns only, and every document passes `gate.check`."""

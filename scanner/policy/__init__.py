"""Hooks and rules as configured, and which calls they match. Nothing here runs a hook.

Each harness fills these types from its own files: see `scanner.harnesses.dialects`.
"""

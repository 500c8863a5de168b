"""Turns programs and public suites into folders that `yuree-e2e` runs."""

"""Checks a module against its model's own runtime."""

"""Comparing several models on the same splits."""

"""Exporting models for TF Serving, and benchmarking them."""

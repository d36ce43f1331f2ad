"""Annotation sheets: sampling, reading, and evaluating a model against them."""

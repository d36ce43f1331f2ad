"""Readers for pretrained encoder checkpoints in the Hugging Face format. They return NumPy arrays."""

"""Layers on packed sequences: `[token_count, hidden_size]` values and `[batch]` lengths."""

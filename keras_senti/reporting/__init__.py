"""The public-opinion report: statistics here, `sections` to word them, `figures` to draw them."""

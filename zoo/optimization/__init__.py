"""The optimizer, its schedule, and FGM."""

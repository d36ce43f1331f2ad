"""One figure per module. Each `draw_*` function fills an empty matplotlib figure of any width."""

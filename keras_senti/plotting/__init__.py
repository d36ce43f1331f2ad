"""Figure rendering, fonts and the color palette."""

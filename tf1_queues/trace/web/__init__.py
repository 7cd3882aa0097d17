"""Templates, styles and scripts of the two pages."""

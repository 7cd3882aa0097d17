"""Reads a built queue graph as stages."""

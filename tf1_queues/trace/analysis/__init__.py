"""Turns a recording into what the page and the slide show."""

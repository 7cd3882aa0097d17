"""Questions about a program that can be answered from its source."""

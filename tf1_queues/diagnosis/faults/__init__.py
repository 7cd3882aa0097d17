"""One module for each family of faults: how to recognise it, and what to tell the user."""

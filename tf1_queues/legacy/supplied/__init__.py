"""Old names that no current library has, written again to give the same results."""

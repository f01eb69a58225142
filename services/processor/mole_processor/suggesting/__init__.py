"""Writing the rules that give what automatic mode has found on a page."""

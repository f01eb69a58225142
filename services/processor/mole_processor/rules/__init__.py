"""Reading a page by a kind's rules."""

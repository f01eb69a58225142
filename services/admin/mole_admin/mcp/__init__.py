"""`mole mcp`: the tools that an assistant gets. Their docstrings are what it reads of them."""

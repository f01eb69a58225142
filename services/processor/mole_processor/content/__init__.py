"""From the bytes of a response to text, a tree or JSON."""

"""Adding and editing sources."""

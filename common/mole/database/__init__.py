"""The state database, in SQLite or PostgreSQL."""

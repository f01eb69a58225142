"""All that the database and the archive hold, in one file that either size can read."""

"""The database, the archive and the index together: keeping them one Mole's, and in step."""

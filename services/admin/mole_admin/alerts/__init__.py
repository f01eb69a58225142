"""Saving, listing, testing and removing alerts, for the commands and the API alike."""

"""The alert format, and checking an alert before it is saved."""

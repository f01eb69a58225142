"""Running the services in one process."""

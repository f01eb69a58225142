"""The tasks that are out with workers, and the workers that are alive."""

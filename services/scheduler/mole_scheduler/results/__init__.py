"""What a worker's report, or the lack of one, does to its task."""

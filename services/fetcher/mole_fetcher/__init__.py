"""The fetcher: makes one request for each order, and nothing else."""

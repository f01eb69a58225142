"""Where the fetcher may connect, and how it gets there."""

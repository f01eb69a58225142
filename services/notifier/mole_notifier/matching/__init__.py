"""From the queue of new versions to each alert's events."""

"""The scheduler: decides what is fetched and when, and is the only writer of the frontier."""

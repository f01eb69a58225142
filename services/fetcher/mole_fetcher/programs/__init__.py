"""Running outside programs, such as Chromium, so that none outlasts the fetcher."""

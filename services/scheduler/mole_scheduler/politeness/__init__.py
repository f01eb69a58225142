"""When a site may get its next request: rates, back-off, retries and robots.txt."""

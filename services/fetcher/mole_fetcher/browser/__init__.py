"""`fetch: browser`: pages as headless Chromium builds them."""

"""`fetch: http`: one request through libcurl."""

"""What spans several responses or pages: captured responses, pagination, and documents in parts."""

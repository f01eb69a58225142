"""The pages for adding, editing and looking after sources."""

"""The pages for finding and reading documents."""

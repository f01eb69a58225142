"""The pages for finding out what is wrong."""

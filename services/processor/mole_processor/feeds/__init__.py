"""Feeds: each format is read into the one model in `entry`."""

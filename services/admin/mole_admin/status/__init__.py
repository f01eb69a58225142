"""The health of the stages and the sources."""

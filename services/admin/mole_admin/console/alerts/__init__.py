"""The pages on which alerts are made, tested and followed."""

"""The scheduler's tables. No other folder of it holds SQL."""

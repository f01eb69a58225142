"""Admin's queries, which give typed objects. No other folder of it holds SQL."""

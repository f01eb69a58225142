"""What is remembered of each source's polls, rules and throughput, and what follows from it. No I/O."""

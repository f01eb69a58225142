"""Background jobs, in bounded steps: users' commands, retention, compaction and the effects of edits."""

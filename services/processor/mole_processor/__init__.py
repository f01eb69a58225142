"""The processor: turns pages into documents and offers."""

"""The console: pages for people and `/api` for programs. It only reads, and writes `sources` and `inbox`."""

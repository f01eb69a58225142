"""`fetch: external`: workers outside Mole make the requests. docs/workers.md has the protocol."""

"""The commands. Each imports what it needs when it runs, so that `mole --help` is quick."""

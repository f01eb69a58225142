"""`mole try` and `mole extract`: reading pages with nothing stored."""

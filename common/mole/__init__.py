"""What all of Mole's services share. Every name here but `__version__` is private."""

__version__ = "0.1.0"

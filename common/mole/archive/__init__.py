"""The archive: every version of each document, and the responses behind them. The index is made from it."""

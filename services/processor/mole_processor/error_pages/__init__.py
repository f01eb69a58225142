"""Pages that are sent as a success in place of the item: "not found", maintenance, consent, the front page.

`examining` judges a page alone and beside its row, and `replacing` beside the stored document. The scheduler
compares it with other URLs' pages.
"""

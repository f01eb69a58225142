"""Pages that are sent as a success in place of the item: "not found", maintenance, consent, the front page.

`detection` checks a page alone and against its row, and `overwrite_check` against the stored document.
The scheduler compares it with other URLs' pages.
"""

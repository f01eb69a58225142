"""A document's text as Markdown or clean HTML, made on request, so a crawl pays nothing for it.

The words are always the stored text's. `page_index` finds each of its lines in the response that it was read
from, and `writing` gives them the structure and the links that they have there. So it needs no rules, and a
line that is not found is a plain paragraph.
"""

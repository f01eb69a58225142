"""Telling a person why a page gives no items, on a command line or with a source file."""

from mole.spec.model import Source
from mole_processor.lists.found import NoList

_WATCH = 'To watch the page itself for changes, use --read-as page ("read_as: page" in a source file)'
_BROWSER = 'use --fetch browser ("fetch: browser" in a source file)'
_RULES = 'Or else it needs rules under "pages"'


def explain_no_list(found: NoList, source: Source) -> str:
    if found.page_is == "login form":
        return (
            'it is a login form, not a list. To sign in, send a cookie or a token in the source\'s "headers"'
        )
    if found.page_is == "script shell":
        if source.fetch == "browser":
            return (
                "its scripts have not filled it with a list."
                ' See it with "mole try --screenshot FILE", and if it is slow, write rules with a "wait"'
            )
        return f"it is an empty shell that scripts fill, not a list. To run them, {_BROWSER}"
    if source.match:
        return f'it is a web page with no links that fit "match" ({source.match})'
    if found.page_is == "article":
        return f"it is an article, not a list. {_WATCH}. To take a list in it, use --read-as list"
    scripts = f". If scripts build its list, {_BROWSER}" if source.fetch == "http" else ""
    return (
        f"it is a web page with no list of items, or one that is empty for now. {_WATCH}{scripts}. {_RULES}"
    )

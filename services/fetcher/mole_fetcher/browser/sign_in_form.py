"""Noticing that a site has ended a session, so that its login form is not taken for the page."""

from contextlib import suppress

from mole.errors import PageError
from mole.spec.model import Source
from mole.urls import SECRET
from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.protocol import ProtocolError
from mole_fetcher.browser.storage_state import StorageState
from mole_fetcher.browser.tab import Tab


class SignedOut(PageError):
    def __init__(self) -> None:
        super().__init__("the site showed its sign-in form in place of the page", retry=True)


async def note_the_form(tab: Tab, state: StorageState) -> None:
    with suppress(ProtocolError):
        state.form_at = await tab.call(page_scripts.ADDRESS)


async def refuse_the_form(tab: Tab, state: StorageState, source: Source, asked: str) -> None:
    with suppress(ProtocolError):
        address = await tab.call(page_scripts.ADDRESS)
        if state.leads_to_the_form(asked, address) or await asks_for_the_password(tab, source):
            raise SignedOut


async def asks_for_the_password(tab: Tab, source: Source) -> bool:
    with suppress(ProtocolError):
        for action in source.pages[source.first_kind].actions:
            css = action.fill if SECRET.search(action.text or "") else None
            if css and await tab.call(page_scripts.ASKS_FOR_A_PASSWORD, page_scripts.selector(css)):
                return True
    return False

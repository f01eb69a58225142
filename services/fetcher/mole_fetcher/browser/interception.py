"""Intercepting every request of one tab, its frames and its workers: to block, amend, capture or await it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from mole.errors import PageError, Refused
from mole.settings import Settings
from mole_fetcher.browser.capture import Capture
from mole_fetcher.browser.context import PROXY_PASSWORD
from mole_fetcher.browser.load_state import LoadState
from mole_fetcher.browser.navigation import DirectResponse, Navigation
from mole_fetcher.browser.protocol import (
    AUTO_ATTACH,
    BackgroundTasks,
    Event,
    ProtocolError,
    Session,
    SessionClosed,
    header_entries,
)
from mole_fetcher.browser.request_policy import RequestPolicy
from mole_fetcher.http.exchange import TooLarge
from mole_fetcher.network.guard_proxy import USER

_NOT_AWAITED = ("EventSource", "Ping", "Media", "Prefetch", "CSPViolationReport", "Preflight")
# In place of an image. On an error, a page might change the `src` that a rule is after.
_ONE_PIXEL = {
    "responseCode": 200,
    "responseHeaders": header_entries([("Content-Type", "image/gif"), ("Access-Control-Allow-Origin", "*")]),
    "body": "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
}


class Interceptor:
    def __init__(
        self, settings: Settings, policy: RequestPolicy, navigation: Navigation, capture: Capture | None
    ) -> None:
        self._settings = settings
        self._policy = policy
        self._main_frame = ""
        self._page_request, self._page_bytes = "", 0
        self._background = BackgroundTasks()
        self._sessions: list[Session] = []
        self._allowed: set[int] = set()
        self.navigation = navigation
        self.capture = capture
        self.loading = LoadState()
        self.refusals: dict[str, None] = {}
        self.interruption: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    async def watch_tab(self, session: Session, frame: str) -> None:
        self._main_frame = frame
        session.on("Page.frameNavigated", self._on_navigated)
        await self._watch(session)

    async def aclose(self) -> None:
        for session in self._sessions:
            session.end("its tab was closed")
        await self._background.cancel()

    def has_allowed(self, paused: Event) -> bool:
        return _identity(paused) in self._allowed

    def end(self, interruption: Exception) -> None:
        if not self.interruption.done():
            self.interruption.set_result(interruption)

    async def _watch(self, session: Session) -> None:
        self._sessions.append(session)
        handlers: dict[str, Callable[[Event], object]] = {
            "Fetch.requestPaused": self._background.handler(partial(self._on_paused, session)),
            "Fetch.authRequired": self._background.handler(partial(_on_auth_challenge, session)),
            "Page.javascriptDialogOpening": self._background.handler(partial(_close_dialog, session)),
            "Target.attachedToTarget": partial(self._on_attached, session),
            "Network.requestWillBeSent": self._on_request,
            "Network.dataReceived": self._on_data,
            "Network.loadingFinished": self._on_ended,
            "Network.loadingFailed": self._on_ended,
            "Network.webSocketCreated": lambda event: self._on_request(event | {"request": event}),
            "Network.webSocketHandshakeResponseReceived": self._on_ended,
            "Network.webSocketClosed": self._on_ended,
            "Network.webSocketFrameReceived": lambda _: self.loading.note_activity(time.time()),
        }
        for method, handler in handlers.items():
            session.on(method, handler)
        commands: dict[str, Event] = {
            "Network.enable": {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1},
            "Network.setBypassServiceWorker": {"bypass": True},
            "Fetch.enable": {"handleAuthRequests": True},
            "Target.setAutoAttach": AUTO_ATTACH,
        }
        if self._policy.user_agent:
            commands["Network.setUserAgentOverride"] = {"userAgent": self._policy.user_agent}
        commands["Runtime.runIfWaitingForDebugger"] = {}
        # Together, since a service worker answers none until it runs. Other workers lack some of them.
        await asyncio.gather(*(session.send(*each) for each in commands.items()), return_exceptions=True)

    def _on_attached(self, parent: Session, event: Event) -> None:
        self.loading.response(event["targetInfo"]["targetId"], time.time())  # a worker's own script
        self._background.start(self._watch(parent.attached(event["sessionId"])))

    async def _on_paused(self, session: Session, paused: Event) -> None:
        is_main = paused["resourceType"] == "Document" and paused.get("frameId") == self._main_frame
        try:
            if not paused.keys() & {"responseStatusCode", "responseErrorReason"}:
                await self._check_request(session, paused, is_main)
            elif is_main:
                await self.navigation.take_response(session, paused)
            elif self.capture is not None:
                await self.capture.take(session, paused)
        except (PageError, DirectResponse) as interruption:
            if isinstance(interruption, Refused) and not is_main:
                self.refusals[str(interruption)] = None
            elif not isinstance(interruption, ProtocolError | SessionClosed):  # the page has dropped those
                self.end(interruption)
            with suppress(ProtocolError):
                await session.answer("Fetch.failRequest", paused, errorReason="Aborted")

    async def _check_request(self, session: Session, paused: Event, is_main: bool) -> None:
        kind = paused["resourceType"].lower()
        if is_main:
            self.navigation.check_request(paused)
            self._page_request, self._page_bytes = paused.get("networkId", ""), 0
        is_captured = not is_main and self.capture is not None and self.capture.wants(paused)
        is_icon = kind == "other" and "image/" in paused["request"]["headers"].get("Accept", "")
        if is_captured or not (is_icon or kind in self._settings.browser_block):
            changes: Event = {"interceptResponse": is_main or is_captured}
            if headers := self._policy.headers(paused, self.navigation.url):
                changes["headers"] = header_entries(headers.items())
            self._allowed.add(_identity(paused))
            await session.answer("Fetch.continueRequest", paused, **changes)
        elif kind == "image":
            await session.answer("Fetch.fulfillRequest", paused, **_ONE_PIXEL)
        else:
            await session.answer("Fetch.failRequest", paused, errorReason="BlockedByClient")

    def _on_request(self, event: Event) -> None:
        url = event["request"]["url"]
        if event.get("type") not in _NOT_AWAITED and url.startswith(("http", "ws")):
            self.loading.request(event["requestId"], url, time.time())

    def _on_data(self, event: Event) -> None:
        if event["requestId"] == self._page_request:
            self._page_bytes += event["dataLength"]
            if self._page_bytes > self._settings.max_body:
                self.end(TooLarge(self._settings.max_body))

    def _on_ended(self, event: Event) -> None:
        name, error = event["requestId"], event.get("errorText", "")
        self.loading.response(name, time.time())
        if self.capture is not None:
            self.capture.request_ended(name)
        if name == self.navigation.request:
            self.navigation.request = None
        if name == self._page_request and error not in ("", "net::ERR_ABORTED"):
            self.end(self.navigation.explain(error))

    def _on_navigated(self, event: Event) -> None:
        if event["frame"]["id"] == self._main_frame:
            if event["frame"]["loaderId"] == self.navigation.request:
                self.navigation.request = None
            # Nothing tells of the end of the requests that the former page had made.
            self.loading.forget_requests()
            self.loading.begin(time.time())
            if self.capture is not None:
                self.capture.request_ended(None)


def _identity(paused: Event) -> int:
    return hash((paused.get("networkId"), paused["request"]["url"]))


async def _close_dialog(session: Session, event: Event) -> None:
    await session.send("Page.handleJavaScriptDialog", {"accept": event["type"] == "beforeunload"})


async def _on_auth_challenge(session: Session, event: Event) -> None:
    """Only the guard proxy's, which passes on no other's. Chromium then sends the password unasked."""
    response = {"response": "CancelAuth"}
    if event["authChallenge"].get("source") == "Proxy":
        response = {"response": "ProvideCredentials", "username": USER, "password": PROXY_PASSWORD}
    await session.answer("Fetch.continueWithAuth", event, authChallengeResponse=response)

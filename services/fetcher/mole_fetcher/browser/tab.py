"""One tab: opening a page, waiting for it, running a function in it, and reading it."""

import asyncio
import json
import math
import time
from base64 import b64decode
from typing import Any

from mole.errors import PageError
from mole_fetcher.browser import page_scripts
from mole_fetcher.browser.interception import Interceptor
from mole_fetcher.browser.launch import HEIGHT, WIDTH
from mole_fetcher.browser.protocol import Event, ProtocolError, Session

POLL_EVERY = 0.08
_WORLD = "mole"
_ON_NEW_DOCUMENT = "Page.addScriptToEvaluateOnNewDocument"
_TALLEST_SCREENSHOT = 16_000
_FOR_THE_VALUE = {"returnByValue": True, "awaitPromise": True}
_SCREEN = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}


class ScriptError(PageError):
    pass


class Tab:
    def __init__(self, session: Session, frame: str, interceptor: Interceptor, soft_deadline: float) -> None:
        self.session = session
        self.interceptor = interceptor
        self._frame = frame
        self._world = {"frameId": frame, "worldName": _WORLD}
        self._soft_deadline = soft_deadline
        self.has_page = False

    @property
    def is_late(self) -> bool:
        """Then what has loaded is kept."""
        return time.time() > self._soft_deadline

    async def prepare(self, storage: Event | None) -> None:
        await self.interceptor.watch_tab(self.session, self._frame)
        await self.session.send("Page.enable")
        await self.session.send(_ON_NEW_DOCUMENT, {"source": page_scripts.WATCH})
        if storage:
            source = f"({page_scripts.RESTORE_STORAGE})({json.dumps(storage)})"
            await self.session.send(_ON_NEW_DOCUMENT, {"source": source, "worldName": _WORLD})
        await self.session.send("Emulation.setDeviceMetricsOverride", _SCREEN)
        await self.session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})

    async def load(self, url: str) -> None:
        error = (await self.session.send("Page.navigate", {"url": url})).get("errorText")
        if error:
            raise self.interceptor.navigation.explain(error)
        self.has_page = True
        await self.settle()

    async def settle(self) -> None:
        """Waits for what has been set off. A document that is still arriving is never taken as it is."""
        loading, capture, changes = self.interceptor.loading, self.interceptor.capture, None
        loading.begin(time.time())
        while True:
            await asyncio.sleep(POLL_EVERY)
            asked, state = time.time(), await self._state()
            if self.interceptor.navigation.request or state[0] == "loading":
                loading.begin(time.time())
                continue
            if state[2] or state[1] != changes:
                loading.note_activity(time.time())
            changes = state[1]
            is_capturing = capture is not None and capture.is_under_way
            # By when it was asked, since a page that was too busy to answer has not been quiet.
            if self.is_late or (loading.is_over(asked) and not is_capturing):
                return

    async def call(self, function: str, *arguments: object) -> Any:
        """In a world of its own, which the page's scripts cannot tamper with."""
        world = await self.session.send("Page.createIsolatedWorld", self._world)
        call = {"functionDeclaration": function, "arguments": [{"value": each} for each in arguments]}
        return _value(await self.session.send("Runtime.callFunctionOn", call | world | _FOR_THE_VALUE))

    async def run(self, script: str) -> None:
        """Beside the page's own scripts. As in a console it may `await`, and as in a function, `return`."""
        try:
            await self._evaluate(script, as_in_a_console=True)
        except ScriptError as error:
            if "Illegal return" not in str(error):
                raise
            await self._evaluate(f"(async () => {{{script}\n}})()")

    async def screenshot(self) -> bytes:
        size = (await self.session.send("Page.getLayoutMetrics"))["cssContentSize"]
        height = min(max(math.ceil(size["height"]), HEIGHT), _TALLEST_SCREENSHOT)
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
        whole_page = {"clip": clip, "captureBeyondViewport": True}
        taken = await self.session.send("Page.captureScreenshot", whole_page)
        return b64decode(taken["data"])

    async def _evaluate(self, script: str, *, as_in_a_console: bool = False) -> None:
        question = {"expression": script, "awaitPromise": True, "replMode": as_in_a_console}
        reply = await self.session.send("Runtime.evaluate", question)
        if (result := reply["result"]).get("subtype") == "promise" and "exceptionDetails" not in reply:
            reply = await self.session.send("Runtime.awaitPromise", {"promiseObjectId": result["objectId"]})
        _value(reply)

    async def _state(self) -> list[Any]:
        try:
            question = {"expression": page_scripts.STATE, "returnByValue": True}
            state = _value(await self.session.send("Runtime.evaluate", question))
        except (ProtocolError, ScriptError):  # between two documents
            state = None
        return state if isinstance(state, list) and len(state) == 3 else ["loading", 0, 0]


def _value(reply: Event) -> Any:
    if details := reply.get("exceptionDetails"):
        thrown = details.get("exception", {})
        message = str(thrown.get("description") or thrown.get("value") or details["text"])
        raise ScriptError(message.partition("\n")[0])
    return reply["result"].get("value")

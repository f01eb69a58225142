"""Carrying out steps on a device. Each waits for what it has set off."""

import asyncio
import re
import time
from collections.abc import Callable

from mole.spec.actions import Action
from mole.spec.app_actions import pixels_in
from mole.units import parse_duration
from mole_fetcher.app.activity import Activity
from mole_fetcher.app.adb import Device, DeviceError, error_line
from mole_fetcher.app.captured_responses import CapturedResponses
from mole_fetcher.app.screen import DUMP, Element, Screen
from mole_fetcher.app.steps import Step, typing_script

APPEARS_WITHIN = 10.0  # a label, or the first response, behind a splash screen
_LABELS_SHOWN = 12
_CLEARED = 100  # characters, in a field that is known only by a point
_LAUNCHER = "android.intent.category.LAUNCHER"
_SWIPE_MILLISECONDS = 300
# In hundredths of the screen, clear of the edges, where a swipe is the system's own gesture.
_SWIPES = {
    "up": (50, 75, 50, 25),
    "down": (50, 25, 50, 75),
    "left": (80, 50, 20, 50),
    "right": (20, 50, 80, 50),
}


class StepRunner:
    def __init__(
        self, device: Device, activity: Activity, capture: CapturedResponses, mask: Callable[[str], str]
    ) -> None:
        self._device = device
        self._activity = activity
        self._capture = capture
        self._mask = mask
        self._package: str | None = None  # the one last launched

    async def run(self, step: Step) -> None:
        action = step.action
        if action.pause:
            return await asyncio.sleep(parse_duration(action.pause))
        if action.swipe:
            return await self._swipe(action)
        if action.launch:
            await self._launch(action.launch)
        elif action.open:
            await self._open(step.text, is_crawled=action.open.startswith("${"))
        elif action.fill:
            await self._fill(action.fill, step.text)
        elif isinstance(action.tap, str):
            await self._tap((await self._find(action.tap, field=False)).centre)
        elif action.tap:
            await self._tap(action.tap)
        return await self._settle()

    async def wait_for_a_response(self) -> None:
        give_up_at = time.monotonic() + APPEARS_WITHIN
        while not self._capture.responses and time.monotonic() < give_up_at:
            await asyncio.sleep(0.05)
            if self._capture.responses:
                await self._settle()

    async def _launch(self, target: str) -> None:
        """Not through `monkey`, which turns auto-rotation on, and fails where there are no hardware keys."""
        self._package = target.partition("/")[0]
        if "/" not in target:
            found = await self._device.run(
                "cmd", "package", "resolve-activity", "--brief", "-c", _LAUNCHER, target
            )
            if not (activity := re.search(r"(?m)^([\w.]+/\S+)\s*\Z", found)):
                raise DeviceError(f"{self._device.serial} has no such app")
            target = activity[1]
        await self._start("-S", "-a", "android.intent.action.MAIN", "-c", _LAUNCHER, "-n", target)

    async def _open(self, link: str, *, is_crawled: bool) -> None:
        # A crawled link reaches only what declares that it takes links from the web.
        category = ("-c", "android.intent.category.BROWSABLE") if is_crawled else ()
        package = [self._package] if self._package else []
        await self._start("-a", "android.intent.action.VIEW", *category, "-d", link, *package)

    async def _start(self, *intent: str) -> None:
        output = await self._device.run("am", "start", "-W", *intent)
        if re.search(r"(?m)^(Error|Security exception)", output):  # its exit code is often 0 even so
            raise DeviceError(f"adb said: {error_line(output)}")

    async def _tap(self, point: tuple[int, ...]) -> None:
        await self._device.run("input", "tap", *map(str, point))

    async def _fill(self, target: str, text: str) -> None:
        point, length = pixels_in(target, 2), _CLEARED
        if not point:
            field = await self._find(target, field=True)
            point, length = field.centre, len(field.text)
        await self._tap(point)
        await self._device.run("input", "keyevent", "KEYCODE_MOVE_END", *["KEYCODE_DEL"] * length)
        try:
            await self._device.script(typing_script(text) or "true")
        except DeviceError:
            raise DeviceError("the device did not take the text") from None  # its words may quote a secret

    async def _swipe(self, action: Action) -> None:
        way, times = ("up", action.swipe) if isinstance(action.swipe, int) else (action.swipe, 1)
        points = way if isinstance(way, tuple) else await self._across(_SWIPES[str(way)])
        idle_screen = None
        for left in reversed(range(times * (action.times or 1))):
            had = len(self._capture.responses)
            await self._device.run("input", "swipe", *map(str, points), str(_SWIPE_MILLISECONDS))
            await self._settle()
            # A long list takes several swipes before the app asks for more, but meanwhile the screen moves.
            screen = (await self._screen()).elements if left and len(self._capture.responses) == had else None
            if screen is not None and screen == idle_screen:
                return
            idle_screen = screen

    async def _across(self, shares: tuple[int, ...]) -> tuple[int, ...]:
        """`wm size` would not follow the rotation."""
        displays = await self._device.run("dumpsys", "window", "displays")
        if not (size := re.search(r"\bcur=(\d+)x(\d+)", displays)):
            raise DeviceError(
                "the size of the screen is not known. Give two points, as [540, 1600, 540, 400]"
            )
        return tuple(share * int(size[1 + place % 2]) // 100 for place, share in enumerate(shares))

    async def _find(self, label: str, *, field: bool) -> Element:
        give_up_at = time.monotonic() + APPEARS_WITHIN
        while not (element := (screen := await self._screen()).find(label, field=field)):
            if time.monotonic() >= give_up_at:
                labels = ", ".join(f'"{self._mask(each)[:40]}"' for each in screen.labels()[:_LABELS_SHOWN])
                raise DeviceError(
                    f"nothing on the screen has that label. It shows {labels}"
                    if labels
                    else "the screen could not be read, as when it is off or keeps moving. Give a point"
                )
            await asyncio.sleep(0.3)
        return element

    async def _screen(self) -> Screen:
        return Screen(await self._device.script(DUMP))

    async def _settle(self) -> None:
        acted_at = time.monotonic()
        while not self._activity.has_settled(acted_at, time.monotonic()):
            await asyncio.sleep(0.05)

"""Calls to adb. Shell commands go through its standard input, since any user can list a command line."""

import asyncio
import os
import shlex
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mole.errors import PageError, Refused
from mole_fetcher.programs.program import environment_without_secrets

_LISTS_WITHIN = 15  # the first call starts adb's server
_SHELL = "shell", "-T", "sh"


class DeviceError(PageError):
    def __init__(self, reason: str) -> None:
        super().__init__(reason, retry=True)


async def ready_devices() -> list[str]:
    """Their serials. If there is none, it says what to do."""
    try:
        async with asyncio.timeout(_LISTS_WITHIN):
            listing = await _run("devices")
    except TimeoutError:
        raise DeviceError('"adb devices" does not answer. Try "adb kill-server"') from None
    states = dict(line.split("\t", 1) for line in listing.splitlines() if "\t" in line)
    if wanted := os.environ.get("ANDROID_SERIAL"):
        states = {wanted: states.get(wanted, "not attached, though ANDROID_SERIAL names it")}
    if ready := [serial for serial, state in states.items() if state.strip() == "device"]:
        return ready
    found = "; ".join(f"{serial} is {state}" for serial, state in states.items()) or "none is attached"
    raise Refused(
        f"its actions need an Android device, and {found}. Start an emulator, or plug in a device and allow"
        ' USB debugging on it, until "adb devices" lists it as "device"',
        retry=True,
    )


class Device:
    def __init__(self, serial: str) -> None:
        self.serial = serial

    async def adb(self, *arguments: str) -> str:
        return await _run("-s", self.serial, *arguments)

    async def run(self, *command: str) -> str:
        """Each word reaches the device's program as it is."""
        return await self.script(shlex.join(command))

    async def script(self, text: str) -> str:
        return await _run("-s", self.serial, *_SHELL, given=as_script(text))

    async def open_shell(self) -> asyncio.subprocess.Process:
        return await _spawn("-s", self.serial, *_SHELL)


def as_script(text: str) -> bytes:
    return f"{{ {text}\n}} </dev/null\n".encode()  # or a program would read the rest of the script


def error_line(output: str) -> str:
    """The line that says what went wrong, without the intent that `am` would quote."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith("Starting")]
    errors = [line for line in lines if "error:" in line.lower() or "Exception: " in line]
    return (errors or lines or ["it gave no reason"])[-1].partition(" Intent {")[0].rstrip(".")


@asynccontextmanager
async def killed_on_error(process: asyncio.subprocess.Process) -> AsyncIterator[None]:
    try:
        yield
    except BaseException:
        with suppress(ProcessLookupError):
            process.kill()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 1)
        raise


async def _run(*arguments: str, given: bytes = b"\n") -> str:
    process = await _spawn(*arguments)
    async with killed_on_error(process):
        output = (await process.communicate(given))[0].decode(errors="replace")
    if process.returncode:
        raise DeviceError(f"adb said: {error_line(output)}")
    return output


async def _spawn(*arguments: str) -> asyncio.subprocess.Process:
    if not (adb := shutil.which("adb")):
        raise Refused(
            "its actions need adb, which is not installed. Install it (apt install adb)", retry=True
        )
    try:
        return await asyncio.create_subprocess_exec(
            *(adb, *arguments),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=environment_without_secrets(),
            start_new_session=True,  # Ctrl-C is for the fetcher, which then ends things in order
        )
    except OSError as error:
        raise DeviceError(f"{adb} could not be started: {error.strerror}") from None

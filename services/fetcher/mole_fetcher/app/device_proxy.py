"""Pointing a device at the proxy, and putting its setting back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mole_fetcher.app.adb import Device, DeviceError, as_script, error_line, killed_on_error

_DEVICE_PORT = 18600  # always the same, so that a setting that was left behind is known for Mole's
_RESTORES_WITHIN = 3
# The device's own shell puts the setting back when its input ends, as it does even if Mole is killed.
# If the device itself went down, the saved value is still there for the next task.
# Android ignores an empty or deleted value until it restarts, so ":0" stands for no proxy.
_SCRIPT = f"""
saved="${{TMPDIR:-/data/local/tmp}}/mole-proxy" ours=127.0.0.1:{_DEVICE_PORT}
before=$(settings get global http_proxy)
if [ "$before" = $ours ]; then before=$(cat "$saved"); else echo "$before" >"$saved"; fi
case "$before" in ""|null) before=:0;; esac
trap 'settings put global http_proxy "$before" </dev/null >/dev/null 2>&1 && rm -f "$saved"' EXIT
trap exit HUP INT TERM PIPE
settings put global http_proxy $ours && [ "$(settings get global http_proxy)" = $ours ] || exit 1
input keyevent KEYCODE_WAKEUP
echo diverted
"""


@asynccontextmanager
async def proxied(device: Device, port: int) -> AsyncIterator[None]:
    await device.adb("reverse", f"tcp:{_DEVICE_PORT}", f"tcp:{port}")
    shell = await device.open_shell()
    try:
        await _set_proxy(device, shell)
        yield
    finally:
        await _restore(device, shell)


async def _set_proxy(device: Device, shell: asyncio.subprocess.Process) -> None:
    assert shell.stdin and shell.stdout
    shell.stdin.write(as_script(_SCRIPT))
    try:
        await shell.stdout.readuntil(b"diverted")
    except asyncio.IncompleteReadError as error:
        output = error_line(error.partial.decode(errors="replace"))
        raise DeviceError(f"the proxy of {device.serial} could not be set: {output}") from None


async def _restore(device: Device, shell: asyncio.subprocess.Process) -> None:
    assert shell.stdin
    shell.stdin.close()
    with suppress(TimeoutError, DeviceError):
        async with asyncio.timeout(_RESTORES_WITHIN):
            async with killed_on_error(shell):
                await shell.communicate()
            await device.adb("reverse", "--remove", f"tcp:{_DEVICE_PORT}")

"""Finding Chromium, and starting it with nothing but a pipe to the fetcher."""

import asyncio
import json
import os
import re
import shutil
import socket
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from mole.certificates import own_authorities
from mole.errors import PageError, Unavailable, first_line
from mole.settings import Settings
from mole_fetcher.browser.protocol import Session
from mole_fetcher.programs.program import Program

WIDTH, HEIGHT = 1280, 900

_STARTS_WITHIN = 30
_NAMES = ("chromium", "chromium-browser")
_FEATURES_OFF = (
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),  # a URL is fetched as it was written
    "ProcessPerSiteUpToMainFrameThreshold",  # a tab that hangs must not hang another
    # In a process of its own, a `srcdoc` frame is not paused, so its first requests would miss interception.
    "IsolateSandboxedIframes",
    *("BackForwardCache", "Prerender2", "PaintHolding", "SpareRendererForSitePerProcess"),
    # Even with no screen it would draw each window's toolbar, for a third of a small page's CPU time.
    *("PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
    *("MediaRouter", "DialMediaRouteProvider", "WebRtcHideLocalIpsWithMdns"),  # they speak to the LAN
    *("OptimizationHints", "Translate", "AutofillServerCommunication"),
)
_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-extensions", "--disable-default-apps"),
    "--disable-component-extensions-with-background-pages",
    *("--disable-crash-reporter", "--disable-gpu", "--disable-dev-shm-usage", "--mute-audio"),
    *("--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts", "--disable-auto-reload"),
    *("--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows"),
    *("--disable-renderer-backgrounding", "--hide-scrollbars", f"--window-size={WIDTH},{HEIGHT}"),
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--disable-shared-workers",  # they belong to no tab, so nothing would look into their requests
    # The guard proxies are the only way out. What belongs to no source gets a proxy that does not exist.
    *("--proxy-server=http://nowhere.invalid", "--proxy-bypass-list=<-loopback>"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *("--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp"),
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # its name in chrome-headless-shell
)


def find_chromium(settings: Settings) -> str:
    """Raises Unavailable unless both it and pyppeteer are there."""
    names = [settings.chromium] if settings.chromium else _NAMES
    program = next(filter(None, map(shutil.which, names)), None)
    lacks = []
    if not program and settings.chromium:
        lacks.append(
            f'MOLE_CHROMIUM names "{settings.chromium}", which is no program. Install Chromium and name it'
        )
    elif not program:
        lacks.append("Chromium is not installed. Install it (apt install chromium), or set MOLE_CHROMIUM")
    if not find_spec("pyppeteer"):
        lacks.append("pyppeteer is not installed. Install it: pip install 'mole-crawler[browser]'")
    if lacks or not program:
        raise Unavailable(". Also, ".join(lacks))
    return program


async def launch(settings: Settings) -> tuple[Program, Session]:
    chromium = find_chromium(settings)
    try:
        from mole_fetcher.browser.devtools import PipeConnection
    except ImportError as error:
        raise Unavailable(f"{first_line(error)}. Install it: pip install 'mole-crawler[browser]'") from None
    ours, theirs = socket.socketpair()
    with theirs:
        # As JSON, a page can take six times its bytes.
        streams = await asyncio.open_connection(sock=ours, limit=6 * settings.max_body + 2**20)
        session, prepare = PipeConnection(streams).browser, partial(_prepare, chromium, settings)
        program = await Program.start("chromium", prepare, [theirs.fileno()] * 2)
    try:
        async with asyncio.timeout(_STARTS_WITHIN):
            await session.send("Browser.getVersion")
    except BaseException as error:
        await program.stop()
        if isinstance(error, PageError | TimeoutError):
            raise Unavailable(_why_not(chromium, program, error)) from None
        raise
    return program, session


def _prepare(chromium: str, settings: Settings, folder: Path) -> tuple[list[str], dict[str, str]]:
    (profile := folder / "profile" / "Default").mkdir(parents=True)
    preferences = {
        "certificates": {"ca_certificates": _own_authorities()},
        "net": {"network_prediction_options": 2},  # no connections or requests on a guess
        "credentials_enable_service": False,
    }
    (profile / "Preferences").write_text(json.dumps(preferences))
    command = [chromium, *_FLAGS, f"--user-data-dir={profile.parent}", f"--user-agent={settings.user_agent}"]
    if not settings.browser_sandbox or os.geteuid() == 0:  # as root, it will not start with one
        command.append("--no-sandbox")
    # It writes to these too.
    return command, dict.fromkeys(("HOME", "TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(folder))


def _own_authorities() -> list[str]:
    """Chromium does not know SSL_CERT_FILE, and has the public ones built in."""
    return ["".join(pem.splitlines()[1:-1]) for pem in own_authorities()]


def _why_not(chromium: str, program: Program, error: Exception) -> str:
    if any(re.search("(?i)sandbox|new namespace", line) for line in program.output):
        return (
            "Chromium cannot set up its sandbox. Install it (apt install chromium-sandbox) or,"
            " in a container, set MOLE_BROWSER_SANDBOX=false"
        )
    if isinstance(error, TimeoutError):
        return f"{chromium} did not start within {_STARTS_WITHIN}s"
    fatal = [line for line in program.output if "FATAL" in line] or list(program.output)[-1:]
    return f"{chromium} did not start" + "".join(f": {line[:300].rstrip('.')}" for line in fatal[:1])

"""Stand-in devices, a person's phone, and the app backend in this process."""

import asyncio
import json
import os
import shlex
import shutil
import ssl
import sys
import time
from contextlib import aclosing, closing, suppress
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import structs

from mole.messages import Order
from mole.requests.page_request import pack_variables
from mole.settings import Settings
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.trial.trial import trial_job
from mole_fetcher.app.backend import AppBackend
from mole_processor.pages.captured_responses import bodies_in
from tests.support.fetching import ENVIRONMENT
from tests.support.origin import Reply

PACKAGE = "com.example.news"
LAUNCH = {"launch": PACKAGE}
SCREEN = """
<node text="Latest" class="android.widget.TextView" bounds="[100,200][300,400]"/>
<node text="Search" class="android.widget.Button" bounds="[800,0][1000,100]"/>
<node text="TYPED" content-desc="Search" resource-id="com.example.news:id/query"
      class="android.widget.EditText" bounds="[0,0][800,100]"/>
"""
TAP_LATEST, TAP_SEARCH = "tap 200 300", "tap 900 50"


class Android:
    """`bin` holds its adb. `requests` maps an event, such as "swipe 2", to the URLs that the app gets."""

    def __init__(self, folder, trusts):
        self.folder, self.bin = folder, folder / "bin"
        script = Path(__file__).with_name("android.py")
        programs = ("settings", "cmd", "am", "input", "uiautomator", "dumpsys")
        for path in (self.bin / "adb", *(folder / "system" / name for name in programs)):
            path.parent.mkdir(parents=True, exist_ok=True)
            command = shlex.join(map(str, [sys.executable, "-IS", script, folder, path.name]))
            path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            path.chmod(0o755)
        for name in "sh", "cat", "rm":
            (folder / "system" / name).symlink_to(shutil.which(name))
        (folder / "calls.jsonl").touch()
        self._plan = {"package": PACKAGE, "screen": SCREEN, "requests": {}, "list_ends_after": 0}
        self.plan(devices={"phone": "device"}, trusts=str(trusts))

    def plan(self, **changes):
        self._plan |= changes
        (self.folder / "plan.json").write_text(json.dumps(self._plan))

    def calls(self, program):
        lines = map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines())
        return [arguments for _, name, *arguments in lines if name == program]

    def state(self, name, serial="phone"):
        (self.folder / serial).mkdir(exist_ok=True)
        return self.folder / serial / name


def use_the_app(url, port, trusts, **headers):
    """Gives the body of one request through the listener."""
    parts, trust = urlsplit(url), ssl.create_default_context(cafile=trusts)
    with closing(HTTPSConnection("127.0.0.1", port, context=trust, timeout=30)) as connection:
        connection.set_tunnel(parts.hostname, parts.port)
        connection.request("GET", url.partition(parts.netloc)[2], headers=headers)
        return connection.getresponse().read()


def as_json(data, **rest):
    return Reply(json.dumps(data), headers={"Content-Type": "application/json"}, **rest)


def app_source(url, *actions, capture="/feed", **keys):
    kind = {"fetch": "app", "capture": capture, "each": "items", "fields": {"title": "title"}}
    kind |= {"actions": list(actions)} if actions else {}
    return {"name": "app", "url": url, "robots": False, "pages": {"feed": kind}} | keys


def app_order(data, kind="feed", values=None, start_in=15, lease=0, last_read=0):
    """By default, the poll before it has been read."""
    source = read_source(Node.of(data))
    job = structs.replace(trial_job(source, kind, source.url), is_trial=False, lease=lease)
    if values:
        job = structs.replace(job, variables=pack_variables(tuple(values), values))
    start_by = time.time() + start_in
    return Order(job, source.url, start_by, start_by + 60, backend="app", last_read=last_read)


def app_backend(**settings):
    return aclosing(
        AppBackend(Settings.from_environment({"MOLE_HOME": os.environ["MOLE_HOME"]} | settings), ENVIRONMENT)
    )


def fetch(source, **settings):
    async def fetch_it():
        async with app_backend(**settings) as backend:
            return await backend.fetch(app_order(source))

    return asyncio.run(fetch_it())


def contents(page):
    return [json.loads(body.content) for body in bodies_in(page.body)]


def processes_with(variable):
    """The command lines of those whose environment holds `NAME=value`."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if variable.encode() in (folder / "environ").read_bytes().split(b"\0"):
                found.append((int(folder.name), (folder / "cmdline").read_text()))
    return found

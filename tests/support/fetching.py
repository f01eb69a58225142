"""The HTTP backend in this process."""

import asyncio
import time
from contextlib import aclosing

from mole.messages import Order
from mole.settings import Settings
from mole.spec.model import Source
from mole_admin.trial.trial import trial_job
from mole_fetcher.http.backend import HttpBackend

SECRET = "s3cr3t/value+1"
ENVIRONMENT = {"MOLE_SECRET_KEY": SECRET, "MOLE_SECRET_OTHER": "never-sent"}
PLACEHOLDER = "${MOLE_SECRET_KEY}"


def order(url, source=None, start_in=10, **rest):
    job = trial_job(source or Source("s", url), "auto:start", url)
    return Order(job, url, time.time() + start_in, time.time() + 60, **rest)


def fetch_all(*orders, **settings):
    async def fetch():
        async with aclosing(HttpBackend(Settings.from_environment(settings), ENVIRONMENT)) as backend:
            return [await backend.fetch(each) for each in orders]

    return asyncio.run(fetch())


def fetch(one, **settings):
    return fetch_all(one, **settings)[0]

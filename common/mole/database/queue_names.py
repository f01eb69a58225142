"""The names of the queues that tasks stand in, as `tasks.site` and `sites.name` hold them.

A site has a queue for each backend. Parked tasks stand in a queue that has their source's name.
"""

from typing import cast

from mole.spec.model import Backend

WRITE_QUEUE = ""  # straight to a processor. A task in no queue has this name too
SHARED_PARKING = "/"  # for tasks of several sources


def queue_name(backend: Backend, site: str) -> str:
    return site if backend == "http" else f"{backend}/{site}"  # a site's name has no slash


def split_queue_name(name: str) -> tuple[Backend, str]:
    backend, _, site = name.rpartition("/")
    return cast(Backend, backend or "http"), site

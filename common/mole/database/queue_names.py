"""How `tasks.site` and `sites.name` name a lane: the queue of one site for one backend."""

from typing import cast

from mole.spec.model import Backend


def queue_name(backend: Backend, site: str) -> str:
    return site if backend == "http" else f"{backend}/{site}"  # a site's name has no slash


def split_queue_name(name: str) -> tuple[Backend, str]:
    backend, _, site = name.rpartition("/")
    return cast(Backend, backend or "http"), site

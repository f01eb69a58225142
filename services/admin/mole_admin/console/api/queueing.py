"""The routes that queue work for the scheduler."""

from collections.abc import Iterator
from typing import Any

import msgspec

from mole.database.commands import withdraw_submissions
from mole.database.engine import Session
from mole.database.sources import poll_now, read_sources, usable_source
from mole.errors import BadInput
from mole.runtime.concurrency import in_own_thread
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.sources.kinds import kind_to_submit, with_kind
from mole_admin.tasks.requeue import refetch_pages, retry_failed
from mole_admin.tasks.reread import Queued, reread_source
from mole_admin.tasks.shards import Shard
from mole_admin.tasks.submit import Counts, check_submittable, submit_urls
from mole_admin.tasks.url_list import numbered_entries, url_in

_COUNTS = "queued", "seen", "deleted", "repeated"


class _Queueing(Api):
    def accept(self, answer: object) -> None:
        self.set_status(202)
        self.write_json(answer)


class Poll(_Queueing):
    @operation("Ask for a poll now", answer={"polling": str}, statuses=(202,))
    async def post(self, name: str) -> None:
        await self.storage.write(poll_now, name)
        self.accept({"polling": name})


class RetryAll(_Queueing):
    @operation("Queue all failed tasks again", command="retry", answer={"queued": int}, statuses=(202,))
    async def post(self) -> None:
        names = [row.name for row in await self.storage.read(read_sources) if row.source]
        self.accept({"queued": sum((await self.storage.with_session(retry_failed, names)).values())})


class Retry(_Queueing):
    @operation(
        "Queue a source's failed tasks again", command="retry", answer={"queued": int}, statuses=(202,)
    )
    async def post(self, name: str) -> None:
        await self.storage.read(usable_source, name)
        self.accept({"queued": sum((await self.storage.with_session(retry_failed, [name])).values())})


class Refetch(_Queueing):
    @operation(
        "Fetch finished pages again",
        "page since depth",
        command="refetch",
        answer={"queued": int},
        statuses=(202,),
    )
    async def post(self, name: str) -> None:
        page, since = self.query_value("page") or None, self.query_moment("since")
        depth = self.query_number("depth", 1, 1, 10**9) if self.query_value("depth") else None
        [source] = with_kind([await self.storage.read(usable_source, name)], page, "page")
        self.accept({"queued": await self.storage.with_session(refetch_pages, source, page, since, depth)})


class Reread(Api):
    @operation(
        "Read kept pages again, by today's rules",
        "since dry_run",
        command="reread",
        answer=dict.fromkeys(Queued._fields, int),
        statuses=(202, 200),
    )
    async def post(self, name: str) -> None:
        since, dry_run = self.query_moment("since"), self.query_flag("dry_run")
        source = await self.storage.read(usable_source, name)
        queued = await self.storage.with_storage(
            lambda storage: reread_source(storage, source, since, dry_run=dry_run)
        )
        self.set_status(200 if dry_run else 202)
        self.write_json(queued._asdict())


class Urls(_Queueing):
    @operation(
        "Queue pages whose URLs are known",
        "page force shard salt replace",
        command="submit",
        body="urls",
        answer=dict.fromkeys((*_COUNTS, "in_other_shards", "dropped"), int),
        statuses=(202,),
    )
    async def post(self, name: str) -> None:
        source = await self.storage.read(usable_source, name)
        kind = kind_to_submit(source, self.query_value("page") or None, "page")
        check_submittable(source, kind)
        force, replace = self.query_flag("force"), self.query_flag("replace")
        shard, salt = self.query_value("shard"), self.query_value("salt")
        if salt and not shard:
            raise BadInput('"salt" needs "shard".')
        share = Shard.parse(shard, salt) if shard else None
        given = await in_own_thread(lambda: list(self._urls()))

        def submit(session: Session) -> dict[str, int]:
            urls = list(filter(share.has, given)) if share else given
            others = {"in_other_shards": len(given) - len(urls)} if share else {}
            if replace:
                others["dropped"] = withdraw_submissions(session, source.name)
            *_, counts = Counts(), *submit_urls(session, source, kind, urls, force=force)
            return dict.fromkeys(_COUNTS, 0) | dict(counts) | others

        self.accept(await self.storage.with_session(submit))

    def _urls(self) -> Iterator[str]:
        text, place = self.text(), "line"
        entries = numbered_entries(text.splitlines(keepends=True))
        if text.lstrip().startswith(("[", "{")):
            entries, place = enumerate(_listed_urls(text), 1), "URL"
        for number, entry in entries:
            try:
                yield url_in(entry)
            except BadInput as error:
                raise BadInput(f"{place} {number}: {str(error)[:500]} Nothing was queued.") from None


class _UrlList(msgspec.Struct, forbid_unknown_fields=True):
    urls: list[str]


def _listed_urls(text: str) -> list[str]:
    try:
        given: Any = msgspec.json.decode(text, type=list[str] | _UrlList)
    except msgspec.DecodeError as error:
        raise BadInput(f'the body must be ["URL", ...] or {{"urls": ["URL", ...]}}: {error}.') from None
    return given.urls if isinstance(given, _UrlList) else list(given)

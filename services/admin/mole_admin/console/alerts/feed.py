"""An alert's Atom feed."""

import hashlib
import hmac

from mole.database.alerts import read_alert
from mole_admin.alerts.edit import find_alert
from mole_admin.alerts.feed import read_feed
from mole_admin.console.handler import ConsoleHandler
from mole_admin.web.base_handler import Denied


class Feed(ConsoleHandler):
    def prepare(self) -> None:
        self.is_public = self.request.method in ("GET", "HEAD")  # a feed reader cannot send the token
        super().prepare()

    async def get(self, name: str) -> None:
        if not self.may_write:
            stored = await self.storage.read(read_alert, name)
            key = self.query_value("key").encode()
            if not (stored and hmac.compare_digest(key, stored.feed_key.encode())):
                raise Denied(401, "this feed needs its key. `mole alerts` shows its whole address.")
        feed = await self.storage.with_storage(read_feed, await self.storage.read(find_alert, name))
        self.set_header("Content-Type", "application/atom+xml; charset=utf-8")
        self.set_header("Cache-Control", "private, no-cache")
        self.set_header("ETag", f'"{hashlib.sha256(feed).hexdigest()[:32]}"')
        if self.check_etag_header():
            self.set_status(304)
        else:
            self.write(feed)

    head = get

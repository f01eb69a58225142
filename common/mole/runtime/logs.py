"""Log lines, which go to stderr."""

import logging
import sys
from contextlib import suppress

from mole.text import printable


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because the progress display replaces sys.stderr while it is shown.
        with suppress(OSError):  # a log on a full disk must not end the service
            print(printable(self.format(record)), file=sys.stderr, flush=True)


def set_up_logging() -> None:
    handler = _StderrHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in (
        "mole",
        "mole_scheduler",
        "mole_fetcher",
        "mole_processor",
        "mole_notifier",
        "mole_admin",
    ):
        logging.getLogger(package).setLevel(logging.INFO)
    # These log each failed connection with a traceback. Mole reports the outage in one line.
    for library in ("pika", "elastic_transport", "urllib3", "sqlalchemy.pool"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)

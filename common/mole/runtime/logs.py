"""Log lines, which go to stderr as text or as JSON.

The two settings are read here, since they must hold before the others are read, which may log.
"""

import json
import logging
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime

from mole.errors import BadInput
from mole.text import printable

LOG_SETTINGS = {"MOLE_LOG_FORMAT": ("text", "json"), "MOLE_LOG_LEVEL": ("info", "debug", "warning", "error")}
_PACKAGES = "mole", "mole_scheduler", "mole_fetcher", "mole_processor", "mole_notifier", "mole_admin"


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because the progress display replaces sys.stderr while it is shown.
        with suppress(OSError):  # a log on a full disk must not end the service
            print(printable(self.format(record)), file=sys.stderr, flush=True)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """It holds what a line of text would, and so no secret: never a record's raw arguments."""
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": printable(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = printable(self.formatException(record.exc_info))
        return json.dumps(line)


_handler = _StderrHandler()


def set_up_logging() -> None:
    """Raises BadInput."""
    if _setting("MOLE_LOG_FORMAT") == "json":
        _handler.setFormatter(_JsonFormatter())
        logging.captureWarnings(True)
        sys.excepthook = lambda *error: logging.getLogger("mole").critical("a fault in Mole", exc_info=error)
    else:
        _handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    level = logging.getLevelNamesMapping()[_setting("MOLE_LOG_LEVEL").upper()]
    # Libraries never go below warnings, since their lines for debugging hold headers and passwords.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[_handler], force=True)
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(level)
    # These log each failed connection with a traceback. Mole reports the outage in one line.
    for library in ("pika", "elastic_transport", "urllib3", "sqlalchemy.pool"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)


def tell(message: str, level: int = logging.WARNING, *, is_output: bool = False) -> None:
    """A command's own remark, at any MOLE_LOG_LEVEL. Among lines of JSON it is one of them."""
    if isinstance(_handler.formatter, _JsonFormatter):
        _handler.handle(logging.LogRecord("mole", level, "", 0, message, None, None))
    elif stream := sys.stdout if is_output else sys.stderr:
        print(printable(message), file=stream, flush=True)


def _setting(variable: str) -> str:
    choices, given = LOG_SETTINGS[variable], os.environ.get(variable, "").strip()
    word = {"warn": "warning"}.get(given.lower(), given.lower()) or choices[0]
    if word not in choices:
        raise BadInput(f'{variable}: "{given}" must be {", ".join(choices[:-1])} or {choices[-1]}.')
    return word

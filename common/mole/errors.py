"""Every error that Mole raises on purpose. The message is a sentence for the user.

MoleError            the job failed: exit 1
├── BadInput         a wrong argument, file or setting: exit 2
│   ├── NotFound     it names something that does not exist
│   └── Conflict     it would overwrite something
├── Outage           a server or the disk cannot serve now: services wait, commands exit 1
│   └── Standby      another scheduler has the lock
├── Unavailable      a backend lacks a program or a device, so its tasks wait
├── MessageTooLarge  the broker would refuse this message
└── PageError        one task failed, and nothing else is harmed
    └── Refused      Mole would not make the request, as it is set up now
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class MoleError(Exception):
    exit_code = 1


class BadInput(MoleError):
    exit_code = 2


class NotFound(BadInput):
    pass


class Conflict(BadInput):
    pass


class Outage(MoleError):
    pass


class Standby(Outage):
    pass


class Unavailable(MoleError):
    pass


class MessageTooLarge(MoleError):
    pass


class PageError(MoleError):
    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


class Refused(PageError):
    pass


def too_many_redirects(most: int) -> PageError:
    return PageError(f"more than {most} redirects (MOLE_MAX_REDIRECTS)")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Puts the option, setting or parameter that is being read in front of what is wrong with it."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    close = get_close_matches(word.lower(), list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)

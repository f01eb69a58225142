"""One live line on a terminal while long work goes on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def live_line() -> Iterator[Callable[[str], None] | None]:
    """Gives a function that shows its text, or None unless stderr is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    console = Console(stderr=True)
    spinner = Spinner("dots")
    with Live(spinner, console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:

        def show(text: str) -> None:
            spinner.update(text=Text(text))
            live.refresh()

        yield show


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Where there is no terminal, it logs a line now and then."""
    from mole.storage.storage import LoggedProgress

    with live_line() as show:
        yield show or LoggedProgress()

"""An outside program, with a scratch folder. Neither outlasts the fetcher."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mole.errors import Unavailable

_REAPER = Path(__file__).with_name("reaper.py")
_LINES_KEPT = 30


def environment_without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(("MOLE_", "PG"))}


class Program:
    def __init__(self, reaper: asyncio.subprocess.Process, folder: Path) -> None:
        self._reaper = reaper
        self.folder = folder
        self.output: deque[str] = deque(maxlen=_LINES_KEPT)  # its last lines, which may quote a page
        self.ended = asyncio.create_task(self._read_output())

    @classmethod
    async def start(
        cls,
        name: str,
        prepare: Callable[[Path], tuple[Sequence[str], Mapping[str, str]]],
        files: Sequence[int] = (),
    ) -> "Program":
        """`prepare` is given the folder, and gives the command and more variables. `files` become 3, 4..."""
        folder = None
        try:
            folder = Path(tempfile.mkdtemp(prefix=f"mole-{name}-"))
            command, variables = prepare(folder)
            reaper = await asyncio.create_subprocess_exec(
                *(sys.executable, "-IS", str(_REAPER), str(folder), " ".join(map(str, files)), *command),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                env=environment_without_secrets() | dict(variables),
                pass_fds=files,
                start_new_session=True,  # Ctrl-C is for the fetcher, which then ends things in order
            )
        except BaseException as error:
            if folder:
                shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, OSError):
                raise Unavailable(f"{name} could not be started: {error.strerror}") from None
            raise
        return cls(reaper, folder)

    async def stop(self) -> None:
        assert self._reaper.stdin
        self._reaper.stdin.close()
        await asyncio.shield(self.ended)

    async def _read_output(self) -> None:
        assert self._reaper.stdout and self._reaper.stdin
        while not self._reaper.stdout.at_eof():
            with suppress(ValueError):  # a line that is too long
                if line := (await self._reaper.stdout.readline()).decode(errors="replace").strip():
                    self.output.append(line[:1000])
        self._reaper.stdin.close()
        await self._reaper.wait()
        shutil.rmtree(self.folder, ignore_errors=True)  # in case the reaper itself was killed

"""Runs a program, and clears up after it even if Mole is killed: `reaper.py FOLDER FILES COMMAND...`.

Mole holds the other end of its standard input. When that closes, or the program ends, it kills all that
the program has started and removes the folder. It runs as a script, and imports nothing of Mole's.
"""

import ctypes
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_STRAYS_END_WITHIN = 2


def run(folder: str, command: list[str], passed: list[int]) -> int:
    if sys.platform == "linux":  # orphans then become its children, and it can wait for them
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    # Through copies, since one of them may have the number that another is to get.
    copies = [os.dup2(each, 200 + place, inheritable=False) for place, each in enumerate(passed)]
    for each in set(passed):
        os.close(each)
    files = [(os.POSIX_SPAWN_DUP2, copy, number) for number, copy in enumerate(copies, 3)]
    nothing_in = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
    try:
        program = os.posix_spawnp(
            command[0], command, os.environ, file_actions=[nothing_in, *files], setpgroup=0
        )
        for copy in copies:
            os.close(copy)
        return _watch(program)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _watch(program: int) -> int:
    def kill_all(*_: object) -> None:
        with suppress(OSError):
            os.killpg(program, signal.SIGKILL)

    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, kill_all)
    threading.Thread(target=lambda: kill_all(os.read(0, 1)), daemon=True).start()
    while (ended := os.wait())[0] != program:
        pass
    kill_all()
    give_up_at = time.monotonic() + _STRAYS_END_WITHIN
    with suppress(ChildProcessError):
        while time.monotonic() < give_up_at:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                _kill_children()
                time.sleep(0.01)
    return os.waitstatus_to_exitcode(ended[1]) % 256


def _kill_children() -> None:
    """Those that have left the program's process group."""
    with suppress(OSError), open(f"/proc/self/task/{os.getpid()}/children") as children:  # noqa: PTH123
        for child in children.read().split():
            os.kill(int(child), signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(run(sys.argv[1], sys.argv[3:], [int(each) for each in sys.argv[2].split()]))

"""A child process: reads batches of pages from stdin, and writes one result for each page to stdout.

Results go out together, since waking the parent for each would cost a tenth of a page. So that a death
is still blamed on the right page, it notes each one that it starts in a pipe that nobody waits on.
"""

import ctypes
import os
import signal
import sys
import time
import traceback
from importlib import import_module
from typing import BinaryIO

import msgspec

from mole.errors import PageError
from mole.runtime.allocator import end_start_up
from mole_processor.extraction import extract
from mole_processor.workers.protocol import (
    FRAME_LENGTH,
    Answer,
    Call,
    Limits,
    Request,
    Result,
    Unreadable,
    frame,
)

_PR_SET_PDEATHSIG = 1
_RESULTS_WAIT_FOR = 0.03
_decode = msgspec.msgpack.Decoder(tuple[Limits, list[Request]]).decode


def serve(requests: BinaryIO, results: BinaryIO, progress: int) -> None:
    while len(header := requests.read(FRAME_LENGTH.size)) == FRAME_LENGTH.size:
        (length,) = FRAME_LENGTH.unpack(header)
        if len(data := requests.read(length)) < length:
            return
        limits, pages = _decode(data)
        del data  # as large as the pages
        flushed_at = time.monotonic()
        for request in pages:
            os.write(progress, b".")
            # A C parser cannot be interrupted, but this signal's default action kills the process.
            # It counts CPU time, so a busy or suspended machine fails no page.
            signal.setitimer(signal.ITIMER_PROF, limits.seconds)
            result = frame(_answer(request, limits))
            signal.setitimer(signal.ITIMER_PROF, 0)
            results.write(result)
            if (now := time.monotonic()) > flushed_at + _RESULTS_WAIT_FOR:
                results.flush()
                flushed_at = now
        results.flush()


def _answer(request: Request, limits: Limits) -> Result | Answer:
    try:
        if isinstance(request, Call):
            sort = getattr(import_module(request.module), request.name)
            return Answer(
                msgspec.msgpack.encode(msgspec.msgpack.decode(request.packed, type=sort).run(limits))
            )
        job, body = request
        return extract(job, body.decompressed(), limits)
    except PageError as error:
        return Unreadable.because(error)
    except RecursionError:
        return Unreadable("it is nested too deeply")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Unreadable(f"a fault in Mole: {error!r} in {place.name}, line {place.lineno}")


def _die_with(parent: int) -> None:
    """At once, and not only when the page in hand is finished and the pipe turns out to be closed."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        sys.exit()


if __name__ == "__main__":
    _die_with(int(sys.argv[1]))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    # A service manager signals every process. The parent decides when its children stop.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    end_start_up()
    pipe = os.fdopen(os.dup(1), "wb", buffering=2**18)
    os.dup2(2, 1)  # so that a library's stray print cannot corrupt a result
    serve(sys.stdin.buffer, pipe, int(sys.argv[2]))

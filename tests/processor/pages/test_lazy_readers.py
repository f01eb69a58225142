"""A child process pays for its imports at each start."""

import subprocess
import sys


def test_a_child_starts_without_the_readers_that_few_sources_need():
    program = "import sys, mole_processor.workers.child; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "mole_processor.extraction" in loaded
    assert not loaded & {"mole_processor.lists", "mole_processor.watching.reader"}

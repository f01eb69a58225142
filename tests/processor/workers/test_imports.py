import subprocess
import sys


def test_only_the_children_load_the_parsers():
    code = "import sys, mole_processor.service; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"turbohtml", "lxml", "pypdfium2", "mole_processor.article"} & set(loaded.split())

"""Files: word F1 and CPU time on PDFs beside Poppler's pdftotext, and what odd files give."""

import argparse
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, Source
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits

_LEAST_F1 = 0.92
_LIMITS = Limits.of(Settings())
_WORD = re.compile(r"[^\W_]+")


def with_mole(path: Path) -> str:
    """Its URL and its content type say nothing of what it is. Raises PageError."""
    url = "https://example.com/download"
    job = trial_job(Source("benchmark", url), AUTO_ARTICLE, url)
    document = extract(job, Body(url, path.read_bytes(), ""), _LIMITS).document
    return document.text or "" if document else ""


def with_pdftotext(path: Path) -> str:
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=False).stdout.decode()


def word_f1(text: str, truth: str) -> float:
    found, true = (Counter(_WORD.findall(each.lower())) for each in (text, truth))
    return 2 * (found & true).total() / (found.total() + true.total() or 1)


def _measure(reader: Callable[[Path], str], truth: dict[Path, str]) -> tuple[dict[Path, float], float]:
    """Each file's F1, and the CPU time for all, with that of child processes."""
    texts, started = {}, sum(os.times()[:4])
    for path in truth:
        try:
            texts[path] = reader(path)
        except PageError:
            texts[path] = ""
    seconds = sum(os.times()[:4]) - started
    return {path: word_f1(texts[path], truth[path]) for path in truth}, seconds


def _gives_text_or_a_reason(path: Path) -> bool:
    try:
        text = with_mole(path)
    except PageError as error:
        print(f"{path.name}: no text, since {error}")
        return True
    print(f"{path.name}: {len(_WORD.findall(text)):,} words")
    return bool(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpus", type=Path, help='a folder of PDFs, truth.json: {FILE: {"articleBody": TEXT}}, and odd/'
    )
    parser.add_argument("--worst", type=int, default=0, metavar="N", help="also list Mole's N worst files")
    options = parser.parse_args()
    try:
        labels = json.loads((options.corpus / "truth.json").read_bytes())
        truth = {options.corpus / name: each["articleBody"] for name, each in labels.items()}
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{options.corpus} is not a corpus: {error}")
    if not shutil.which("pdftotext"):
        parser.error("pdftotext is missing. On Debian, it is in poppler-utils.")

    answered = [_gives_text_or_a_reason(path) for path in sorted(options.corpus.glob("odd/*"))]  # a warm-up
    (own, seconds), (peer, peer_seconds) = _measure(with_mole, truth), _measure(with_pdftotext, truth)
    for path in sorted(own, key=own.__getitem__)[: options.worst]:
        print(f"{path.name}: F1 {own[path]:.3f}, and pdftotext {peer[path]:.3f}")
    print(f"{sum(answered)} of {len(answered)} odd files give their text or a reason.")
    print(
        f"Word F1 on {len(own)} files: Mole {fmean(own.values()):.3f}, pdftotext {fmean(peer.values()):.3f}."
    )
    print(f"Mole takes {seconds / peer_seconds:.2f} of pdftotext's CPU time.")
    if fmean(own.values()) < _LEAST_F1 or not all(answered):
        raise SystemExit(f"F1 must be at least {_LEAST_F1}, and every odd file must give one or the other.")


if __name__ == "__main__":
    main()

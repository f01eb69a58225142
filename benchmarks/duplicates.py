"""How well copies of real articles are grouped, and how `mole export --distinct` grows.

python benchmarks/duplicates.py DIR [--sizes 12500 50000 200000]
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from math import comb
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.support.copies import copy_of, document, notices
from benchmarks.support.corpus import read_corpus
from benchmarks.support.measure import MOLE, clean_environment, measure, temporary_folder
from mole.archive.versions import Change, Reading
from mole.archive.writing import Delivered
from mole.database.bulk import chunks
from mole.documents import Document
from mole.duplicates.groups import Groups
from mole.index import Address
from mole.settings import Settings
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write

_LEAST_RECALL, _LEAST_PRECISION, _MOST_GROWTH = 0.95, 0.99, 1.5


def accuracy(texts: list[str], random: Random) -> bool:
    vocabulary = " ".join(texts).split()
    originals = [document(random, " ".join(text.split()[:9]), text) for text in texts]
    copies = {each.id: [copy_of(random, each, vocabulary) for _ in range(4)] for each in originals}
    # Each batch has a template of its own, most of which is the same in all of its notices.
    batches = [
        notices(random, _prose(random, vocabulary, random.randint(60, 400)), random.choice([2, 2, 3, 12]))
        for _ in texts
    ]
    documents = [*originals, *(each for batch in [*copies.values(), *batches] for each in batch)]
    story = {each.id: key for key, batch in copies.items() for each in batch}
    with closing(Groups()) as groups:
        groups.add(documents)
        found = [[group.id, *(copy.id for copy in group.copies)] for group in groups.read()]
    right = sum(
        comb(size, 2) for ids in found for size in Counter(story.get(key, key) for key in ids).values()
    )
    recall = right / (len(originals) * comb(5, 2))
    precision = right / sum(comb(len(ids), 2) for ids in found)
    print(f"{len(originals)} articles, {len(story)} copies and {sum(map(len, batches))} notices")
    print(f"Of the pairs in a group: recall {recall:.3f}, precision {precision:.4f}")
    return recall >= _LEAST_RECALL and precision >= _LEAST_PRECISION


def _prose(random: Random, vocabulary: list[str], length: int) -> str:
    return " ".join(random.choices(vocabulary, k=length)) + "."


def _mixture(texts: list[str], random: Random) -> Iterator[Document]:
    """Of each 20, four share one template, one is a copy of one story, and one is a copy of the last."""
    vocabulary = " ".join(texts).split()
    popular = document(random, "Popular story", _prose(random, vocabulary, 150))
    template, seed = _prose(random, vocabulary, 150), random.random()
    yield popular
    for notice in chunks(_endless_notices(template, seed), 4):
        stories = [
            document(random, _prose(random, vocabulary, 8), _prose(random, vocabulary, 150))
            for _ in range(14)
        ]
        yield from [
            *notice,
            *stories,
            *(copy_of(random, each, vocabulary) for each in (popular, stories[-1])),
        ]


def _endless_notices(template: str, seed: float) -> Iterator[Document]:
    random = Random(seed)
    while True:
        yield from notices(random, template, 1000)


def growth(texts: list[str], random: Random, sizes: list[int]) -> bool:
    documents, stored, costs = _mixture(texts, random), 0, []
    print("documents  export  --distinct  for each  memory")
    with temporary_folder() as home:
        for size in sorted(sizes):
            with closing(Storage.of(Settings(home=home))) as storage:
                prepare_to_write(storage)
                for chunk in chunks(islice(documents, size - stored), 500):
                    now = time.time()
                    changes = (
                        Change(Address.of_task(bytes.fromhex(each.id), now), 1, each, Reading(1))
                        for each in chunk
                    )
                    storage.archive.write(list(map(Delivered, changes)), now)
            stored, environment = size, clean_environment(MOLE_HOME=home)
            plain, cost = (measure([MOLE, "export", *more], environment) for more in ([], ["--distinct"]))
            costs.append(cost.cpu_seconds / size)
            print(
                f"{size:9,}  {plain.cpu_seconds:4.1f} s  {cost.cpu_seconds:8.1f} s"
                f"  {costs[-1] * 1000:5.2f} ms  {cost.largest_process / 1e6:3.0f} MB",
                flush=True,
            )
    return not costs or costs[-1] <= _MOST_GROWTH * costs[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="ID.html.gz files and a truth.json")
    parser.add_argument("--sizes", type=int, nargs="*", default=[12_500, 50_000, 200_000])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    texts = list(dict.fromkeys(page.text for page in read_corpus(arguments.folder) if page.text))
    random = Random(arguments.seed)
    if not all([accuracy(texts, random), growth(texts, random, arguments.sizes)]):
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()

"""What `compact_after` saves, and how often it errs: `python -m benchmarks.seen_filter`."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from sqlalchemy import Connection, select

from mole.database.engine import Database
from mole.database.seen_filter import HASHES, SeenFilter
from mole.database.tables import seen_filters
from mole.settings import Settings

MOST_FALSE_POSITIVES = 1e-6


def file_size(connection: Connection) -> int:
    return int(
        connection.exec_driver_sql(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).scalar_one()
    )


def expected_false_positives(connection: Connection) -> float:
    """From the bits that are set: each filter's rate, by the share of the keys whose path it lies on."""
    return float(
        sum(
            (int.from_bytes(bits).bit_count() / (8 * len(bits))) ** HASHES / 2 ** (node.bit_length() - 1)
            for node, bits in connection.execute(select(seen_filters.c.node, seen_filters.c.bits))
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[10_000, 100_000, 250_000, 500_000, 1_000_000]
    )
    parser.add_argument("--probes", type=int, default=5_000_000)
    options, chance, count = parser.parse_args(), random.Random(1), 0
    with (
        tempfile.TemporaryDirectory() as home,
        Database(Settings(home=Path(home))).transaction() as connection,
    ):
        seen, empty = SeenFilter(connection, "source"), file_size(connection)
        print("     keys  bytes a key  false positives, by the bits set")
        for size in options.sizes:
            seen.add(chance.randbytes(16) for _ in range(size - count))
            count, expected = size, expected_false_positives(connection)
            print(f"{size:9,} {(file_size(connection) - empty) / size:12.1f}  {expected:.1e}", flush=True)
        wrong = sum(
            len(seen.among([chance.randbytes(16) for _ in range(1000)]))
            for _ in range(options.probes // 1000)
        )
    print(f"{wrong} of {options.probes:,} keys that were never added were taken for seen")
    sys.exit(max(expected, wrong / options.probes) > MOST_FALSE_POSITIVES)


if __name__ == "__main__":
    main()

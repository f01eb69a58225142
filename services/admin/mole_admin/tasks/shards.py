"""One machine's share of a list that several work on: `mole submit --shard`."""

import re
from hashlib import blake2b
from typing import NamedTuple

from mole.errors import BadInput
from mole.urls import canonical


class Shard(NamedTuple):
    number: int
    out_of: int
    salt: str

    @classmethod
    def parse(cls, text: str, salt: str) -> "Shard":
        """Shard N is shard 0, so the machines may be counted from either 0 or 1."""
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
        if not found or not int(found[2]) or int(found[1]) > int(found[2]):
            raise BadInput(f'--shard: "{text}" must be I/N, such as 2/4 for the second of four machines.')
        return cls(int(found[1]) % int(found[2]), int(found[2]), salt)

    def has(self, url: str) -> bool:
        """Machines with different versions of Mole must agree, so this can never change."""
        digest = blake2b(f"{self.salt}\0{canonical(url)}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % self.out_of == self.number

"""Task keys. A document's id is the key of its task, so these must never change."""

from hashlib import blake2b

from xxhash import xxh3_64_intdigest

from mole.urls import canonical


def task_key(scope: str, kind: str, url: str, method_and_body: str = "GET") -> bytes:
    return _key(scope, kind, method_and_body, canonical(url))


def item_key(scope: str, kind: str, identity: str) -> bytes:
    """The key of an item that is known by something other than a request."""
    return _key(scope, kind, "item", identity)


def entry_key(source: str, guid: int | None, row_hash: int | None) -> bytes:
    """The key of a feed's entry that has no link to itself. Feeds reuse guids, so a guid is not enough."""
    return _key(source, "", "entry", f"{guid} {row_hash}")


def url_hash(url: str) -> int:
    """By which `mole why` finds the tasks of a URL, in every scope and kind."""
    return fingerprint(canonical(url))


def _key(*parts: str) -> bytes:
    # 128 bits: with 64, two of five billion documents would probably collide.
    return blake2b("\0".join(parts).encode(), digest_size=16).digest()


def fingerprint(data: bytes | str) -> int:
    """A signed 64-bit hash, for telling whether something has changed."""
    raw = data.encode() if isinstance(data, str) else data
    return int.from_bytes(blake2b(raw, digest_size=8).digest(), signed=True)


def content_hash(content: bytes) -> int:
    """For telling whether one page or document has changed. It is many times cheaper than `fingerprint`.

    It is not for lookups, since a collision can be made on purpose.
    """
    return xxh3_64_intdigest(content) - 2**63


def link_identity(url: str) -> str:
    """What an item is known by when that is its link, of which the fragment is a part."""
    return f"url {canonical(url)} {url.partition('#')[2]}"

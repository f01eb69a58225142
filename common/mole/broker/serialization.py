"""Messages as bytes: a MessagePack list of one or more, compressed with zstd when large."""

from collections.abc import Sequence

import msgspec
import zstandard

from mole.compression import compress, decompress
from mole.errors import MessageTooLarge
from mole.messages import Message
from mole.units import format_size

_COMPRESS_OVER = 2048
_encoder = msgspec.msgpack.Encoder()
_decoder: msgspec.msgpack.Decoder[list[Message]] = msgspec.msgpack.Decoder(list[Message])


def pack(message: Message) -> bytes:
    return _encoder.encode(message)


def encode(packed: Sequence[bytes], limit: int) -> bytes:
    data = _encoder.encode(list(map(msgspec.Raw, packed)))
    if len(data) > _COMPRESS_OVER:
        data = compress(data)
    if len(data) > limit:
        raise MessageTooLarge(
            f"even compressed, it is over the broker's limit of {format_size(limit)} (MOLE_MAX_MESSAGE)"
        )
    return data


def decode(data: bytes) -> list[Message]:
    """The messages, or none if the bytes are not Mole's."""
    try:
        if data.startswith(zstandard.FRAME_HEADER):
            data = decompress(data)
        return _decoder.decode(data)
    except (msgspec.DecodeError, zstandard.ZstdError):
        return []

"""Messages as bytes: MessagePack, compressed with zstd when large."""

import msgspec
import zstandard

from mole.errors import MessageTooLarge
from mole.messages import Message
from mole.units import format_size

_COMPRESS_OVER = 2048
_encoder = msgspec.msgpack.Encoder()
_decoder: msgspec.msgpack.Decoder[Message] = msgspec.msgpack.Decoder(Message)
_compressor = zstandard.ZstdCompressor(level=1)
_decompressor = zstandard.ZstdDecompressor()


def encode(message: Message, limit: int) -> bytes:
    data = _encoder.encode(message)
    if len(data) > _COMPRESS_OVER:
        data = _compressor.compress(data)
    if len(data) > limit:
        raise MessageTooLarge(
            f"even compressed, it is over the broker's limit of {format_size(limit)} (MOLE_MAX_MESSAGE)"
        )
    return data


def decode(data: bytes) -> Message | None:
    """The message, or None if the bytes are not one of Mole's."""
    try:
        if data.startswith(zstandard.FRAME_HEADER):
            data = _decompressor.decompress(data)
        return _decoder.decode(data)
    except (msgspec.DecodeError, zstandard.ZstdError):
        return None

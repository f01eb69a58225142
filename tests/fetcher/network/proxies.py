"""Small upstream proxies. Whatever host they are asked for, they connect to that port on 127.0.0.1."""

import asyncio
import re
import socket
from base64 import b64encode
from contextlib import asynccontextmanager, suppress

from mole.runtime.concurrency import until_first_ends

USER, PASSWORD, IN_A_URL = "me@work", "p:ss/word", "me%40work:p%3Ass%2Fword"


async def http(reader, writer, asked):
    head = await reader.readuntil(b"\r\n\r\n")
    if b"\r\nProxy-Authorization: Basic %s\r\n" % b64encode(f"{USER}:{PASSWORD}".encode()) not in head:
        writer.write(b"HTTP/1.1 407 Who are you\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
        return
    method, host, port, rest = re.match(rb"(?s)(\w+) (?:http://)?([\w.]+):(\d+)(.*)", head).groups()
    asked.append(host.decode())
    if method == b"CONNECT":
        writer.write(b"HTTP/1.0 200 Connection established\r\nVia: proxy\r\n\r\n")
        await _join(reader, writer, int(port))
    else:
        await _join(reader, writer, int(port), method + b" " + re.sub(rb"Proxy-Auth.*\n", b"", rest, count=1))


async def socks5(reader, writer, asked):
    async def counted():
        return await reader.readexactly((await reader.readexactly(1))[0])

    await reader.readexactly(1)
    if 2 not in await counted():
        writer.write(b"\5\xff")
        return
    writer.write(b"\5\2")
    await reader.readexactly(1)
    if (await counted(), await counted()) != (USER.encode(), PASSWORD.encode()):
        writer.write(b"\1\1")
        return
    writer.write(b"\1\0")
    form = (await reader.readexactly(4))[3]
    if form == 3:
        asked.append((await counted()).decode())
    else:
        family, size = (socket.AF_INET, 4) if form == 1 else (socket.AF_INET6, 16)
        asked.append(socket.inet_ntop(family, await reader.readexactly(size)))
    port = int.from_bytes(await reader.readexactly(2))
    writer.write(b"\5\0\0\1" + bytes(6))
    await _join(reader, writer, port)


def answering(response):
    async def speak(reader, writer, asked):
        await reader.read(2**16)
        writer.write(response)

    return speak


async def silent(reader, writer, asked):
    await reader.read()


@asynccontextmanager
async def serving(speak, tls=None):
    """Gives its address, and the hosts that it is asked for."""
    asked, clients = [], []

    async def serve(reader, writer):
        clients.append(asyncio.current_task())
        with suppress(OSError, EOFError):
            try:
                await speak(reader, writer, asked)
            finally:
                writer.close()
                await writer.wait_closed()

    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", asked
        await asyncio.gather(*clients)  # which ends only if the guard proxy has left no connection open


async def _join(reader, writer, port, first=b""):
    async def relay(source, sink):
        while chunk := await source.read(2**16):
            sink.write(chunk)

    from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
    try:
        to_server.write(first)
        await until_first_ends(relay(reader, to_server), relay(from_server, writer))
    finally:
        to_server.close()

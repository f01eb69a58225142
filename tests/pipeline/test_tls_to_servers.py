"""The URLs that the docs give for TLS. A relay ends the TLS in front of each real server."""

import asyncio
import threading
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import quote, urlsplit

import pytest

from mole.runtime.concurrency import until_first_ends
from tests.support.authorities import Issued
from tests.support.pages import story_site

ROOT = Issued("root")
SCHEMES = {"MOLE_DATABASE_URL": "postgresql", "MOLE_BROKER_URL": "amqps", "MOLE_INDEX_URL": "https"}


@contextmanager
def behind_tls(url, scheme, context):
    server, loop = urlsplit(url), asyncio.new_event_loop()

    async def copy(source, sink):
        while chunk := await source.read(2**16):
            sink.write(chunk)

    async def serve(reader, writer):
        with suppress(OSError, EOFError), ExitStack() as stack:
            stack.callback(lambda: writer.transport.abort())
            if scheme == "postgresql":  # its client asks first
                await reader.readexactly(8)
                writer.write(b"S")
                await writer.start_tls(context)
            from_server, to_server = await asyncio.open_connection(server.hostname, server.port)
            stack.callback(to_server.close)
            await until_first_ends(copy(reader, to_server), copy(from_server, writer))

    async def close():
        relay.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    tls = None if scheme == "postgresql" else context
    relay = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls))
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    login = "".join(server.netloc.rpartition("@")[:2])
    try:
        port = relay.sockets[0].getsockname()[1]
        yield server._replace(scheme=scheme, netloc=f"{login}127.0.0.1:{port}").geturl()
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result(30)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.mark.cluster
def test_a_crawl_reaches_each_server_over_tls_and_none_that_it_cannot_trust(cluster, origin, tmp_path):
    context = ROOT.for_a_server().server_context(tmp_path)
    own, other = str(ROOT.save(tmp_path)), str(Issued("other").save(tmp_path))
    cluster.apply({"name": "s", "url": story_site(origin, 2)})
    with ExitStack() as stack:
        urls = {
            variable: stack.enter_context(behind_tls(cluster.environment[variable], scheme, context))
            for variable, scheme in SCHEMES.items()
        }
        urls["MOLE_DATABASE_URL"] += "?sslmode=verify-full&gssencmode=disable&sslrootcert="
        for variable, url in urls.items():
            doubted = {variable: url + other if url.endswith("=") else url, "SSL_CERT_FILE": other}
            assert "certificate verify failed" in cluster("run", "--once", code=1, **doubted).stderr
        urls["MOLE_DATABASE_URL"] += own
        cluster("run", "--once", SSL_CERT_FILE=own, **urls)
        options = "?ssl_options=" + quote(str({"cafile": own}))
        cluster("run", "--once", MOLE_BROKER_URL=urls["MOLE_BROKER_URL"] + options)
    assert len(cluster.documents()) == 2

"""A database, queues and indices for one test, so that the servers may hold other things too."""

import asyncio
import uuid
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pika
import psycopg2

from mole.broker.amqp_session import Session
from mole.index.search_server import SearchServer
from mole.messages import QUEUES


def unique_name():
    return f"moletest_{uuid.uuid4().hex[:12]}"


def run_sql(url, statement, *parameters):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def scratch_database(server):
    name = unique_name()
    run_sql(server, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        run_sql(server, f"DROP DATABASE {name} WITH (FORCE)")


async def _on_each_queue(server, namespace, method, **options):
    session = Session(pika.URLParameters(server))
    await session.open([])
    answers = {}
    for queue in QUEUES:
        answered = asyncio.get_running_loop().create_future()
        getattr(session._channel, method)(f"{namespace}.{queue}", callback=answered.set_result, **options)
        answers[queue] = (await answered).method
    await session.close()
    return answers


async def delete_queues(server, namespace):
    await _on_each_queue(server, namespace, "queue_delete")


def queue_depths(server, namespace):
    answers = asyncio.run(_on_each_queue(server, namespace, "queue_declare", passive=True))
    return {queue: answer.message_count for queue, answer in answers.items()}


@contextmanager
def scratch_queues(server, namespace):
    try:
        yield server
    finally:
        asyncio.run(delete_queues(server, namespace))


@contextmanager
def scratch_indices(server, namespace):
    try:
        yield server
    finally:
        with closing(SearchServer(server)) as client:
            for index in client.request("GET", f"/{namespace}-*/_alias"):
                client.request("DELETE", f"/{index}")
            for template in client.request("GET", "/_index_template")["index_templates"]:
                if template["name"].startswith(namespace):
                    client.request("DELETE", f"/_index_template/{template['name']}")

"""An outside worker for Mole, as docs/workers.md describes.

Usage: python worker.py [CONSOLE_URL], with MOLE_TOKEN and any MOLE_SECRET_* in the environment.
"""

import html
import json
import os
import sys
import threading
import time
from base64 import b64decode, b64encode
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen

CONSOLE = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:8600"
CONSOLE = CONSOLE if "://" in CONSOLE else f"http://{CONSOLE}"
THREADS = 4


def call(query="", result=None):
    headers = {"Authorization": f"Bearer {os.environ.get('MOLE_TOKEN', '')}"}
    body = result and json.dumps(result).encode()
    with urlopen(Request(f"{CONSOLE}/api/tasks{query}", body, headers), timeout=60) as answer:
        return json.load(answer)


ESCAPES = {  # by a word of the Content-Type
    "json": lambda value: json.dumps(value)[1:-1],
    "xml": html.escape,
    "urlencoded": lambda value: quote(value, safe=""),
}


def fetch(task):
    """One request, which follows no redirect."""
    deadline = time.monotonic() + task["timeout"]
    values = {word: os.environ[name] for name, word in task["secrets"].items()}

    def fill(data, escape=str):
        for word, value in values.items():
            data = data.replace(word.encode(), escape(value).encode())
        return data

    url, kind = urlsplit(task["url"]), task["headers"].get("Content-Type", "")
    path = fill(f"{url.path}?{url.query}".removesuffix("?").encode(), ESCAPES["urlencoded"]).decode()
    headers = {name: fill(value.encode()) for name, value in task["headers"].items()}
    escape = next((escape for word, escape in ESCAPES.items() if word in kind), str)
    body = task["body_base64"] and fill(b64decode(task["body_base64"]), escape)

    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    connection = connect(url.netloc, timeout=task["timeout"])
    try:
        connection.request(task["method"], path, body, headers)
        socket, content = connection.sock, bytearray()
        with connection.getresponse() as answer:
            while len(content) <= task["max_body"] and not answer.isclosed() and answer.length != 0:
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError("timed out")
                socket.settimeout(left)
                content += answer.read1(2**16)
            if answer.length and len(content) <= task["max_body"]:
                raise HTTPException("the answer was cut short")
    finally:
        connection.close()

    def hide(data):
        for word, value in values.items():
            for escape in str, *ESCAPES.values():
                if len(value) >= 6:  # a shorter one would match ordinary text
                    data = data.replace(escape(value).encode(), word.encode())
        return data

    return {
        "status": answer.status,
        "headers": {
            name: [hide(value.encode("latin-1")).decode("latin-1") for value in answer.headers.get_all(name)]
            for name in answer.headers
        },
        "body_base64": b64encode(hide(content)).decode(),
    }


def result_of(task):
    if missing := [name for name in task["secrets"] if not os.environ.get(name)]:
        return {"error": f"{missing[0]} is not set where the worker runs"}
    try:
        return fetch(task)
    except (OSError, HTTPException, ValueError) as error:
        # The message may quote the request, and so a secret.
        reason = type(error).__name__ if task["secrets"] else f"{type(error).__name__}: {error}"
        return {"error": reason, "timed_out": isinstance(error, TimeoutError)}


def work():
    while True:
        try:
            for task in call("?count=1&wait=30")["tasks"]:
                call(result={"lease": task["lease"], **result_of(task)})
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code in (401, 403, 404, 409):
                print(error.read().decode().strip(), file=sys.stderr, flush=True)
                os._exit(1)
            print(f"waiting for {CONSOLE}: {error}", file=sys.stderr)
            time.sleep(2)


if __name__ == "__main__":
    for _ in range(THREADS):
        threading.Thread(target=work, daemon=True).start()
    try:
        threading.Event().wait()
    except KeyboardInterrupt:
        sys.exit(0)

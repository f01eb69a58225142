"""A client for a running console."""

import re
from html import unescape
from urllib.parse import urlencode

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from tests.support.command import wait_until


class Client:
    def __init__(self, url, token=None):
        self.url = url.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.cookies = {}

    @classmethod
    def of(cls, service, token=None):
        client = cls(wait_until(lambda: re.search(r"the console is at (\S+)", service.log))[1], token)
        client.service = service
        return client

    def __call__(self, method, path, status=200, headers=(), **options):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = self.headers | ({"Cookie": cookie} if cookie else {}) | dict(headers)
        answer = urllib3.request(
            method, self.url + path, headers=headers, redirect=False, retries=False, timeout=60, **options
        )
        assert status in (None, answer.status), (method, path, answer.status, answer.data[-1500:])
        self.cookies |= dict(
            each.split(";")[0].split("=", 1) for each in answer.headers.getlist("Set-Cookie")
        )
        return answer

    def json(self, path, status=200, **query):
        return self("GET", f"{path}?{urlencode(query, doseq=True)}" if query else path, status).json()

    def html(self, path, status=200, **query):
        return self("GET", f"{path}?{urlencode(query, doseq=True)}" if query else path, status).data.decode()

    def text(self, path, status=200, **query):
        return text_of(self.html(path, status, **query))

    def post_form(self, path, status=303, headers=(), **fields):
        if "mole_xsrf" not in self.cookies:
            self("GET", "/add", None)
        fields = {"_xsrf": self.cookies["mole_xsrf"]} | fields
        headers = {"Content-Type": "application/x-www-form-urlencoded"} | dict(headers)
        return self("POST", path, status, headers, body=urlencode(fields))

    def preview(self, action="preview", **fields):
        return text_of(
            self.post_form("/add", 200, {"X-Mole-Part": "yes"}, action=action, **fields).data.decode()
        )

    def metrics(self):
        """Each value, by its name and the values of its labels."""
        families = text_string_to_metric_families(self.html("/metrics"))
        return {
            (each.name, *each.labels.values()): each.value for family in families for each in family.samples
        }


def text_of(html):
    return " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", html)).split())

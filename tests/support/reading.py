"""Extraction in this process, on text that a test holds."""

from mole.messages import Body
from mole.settings import Settings
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.trial.trial import automatic_kind, documents_of, trial_job
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits

URL = "https://example.com/dir/page"


def job_and_body(content, kind=None, content_type="", **keys):
    """With no `kind`, it is read as a feed or an article."""
    pages = {"pages": {"first": kind, "other": {"format": "article"}}} if kind else {}
    source = read_source(Node.of({"name": "s", "url": URL} | pages | keys))
    body = Body(URL, content if isinstance(content, bytes) else content.encode(), content_type)
    return trial_job(source, "first" if kind else automatic_kind(body, 10**7), URL), body


def read(content, kind=None, limits=None, **keys):
    job, body = job_and_body(content, kind, **keys)
    return job, extract(job, body, limits or Limits.of(Settings()))


def documents(content, kind=None, **keys):
    return [document for document, _ in documents_of(*read(content, kind, **keys))]

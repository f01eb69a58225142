"""Looking for a repair in this process, in pages that a test holds."""

from msgspec import structs

from mole.messages import Body
from mole.repairs import KeptPage
from mole.rows import unpack_row
from mole.settings import Settings
from mole.spec.model import unpack_source
from mole_admin.trial.trial import trial_job
from mole_processor.extraction import extract
from mole_processor.rule_search import find_repair
from mole_processor.workers.protocol import Limits
from tests.support.reading import URL, job_and_body

LIMITS = Limits.of(Settings())


def source_with(kind, **keys):
    return unpack_source(job_and_body("", kind, **keys)[0].rules)


def body_of(content, url=URL):
    return Body(url, content.encode(), fetched_at=1.75e9)


def read_with(source, content, name="first", rules=None):
    source = structs.replace(source, pages=source.pages | {name: rules}) if rules else source
    return extract(trial_job(source, name, URL), body_of(content), LIMITS)


def rows_of(source, content, rules=None):
    offers = read_with(source, content, rules=rules).offers
    return [unpack_row(offer.row).fields if offer.row else {"url": offer.url} for offer in offers]


def repair_list(source, old, *new, keeps_old=False):
    """The items of `old` are known."""
    pages = [KeptPage(body_of(content)) for content in new]
    before = [body_of(old)] if keeps_old else []
    return find_repair(source, "first", pages, rows_of(source, old), LIMITS, before)


def changed(repair):
    return {change.path: str(change.new) for change in repair.changes}


def evidence(repair):
    return "; ".join(change.evidence for change in repair.changes)

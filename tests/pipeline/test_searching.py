"""The options of `mole search`, on what a crawl has stored."""

from tests.pipeline.test_rebuilding import delete_index
from tests.support.pages import entry, rss
from tests.support.recipes import poll

TITLES = ["WeWork plans layoffs", "SoftBank backs WeWork", "Disney hires", "One layoff at Disney"]


def test_queries_orders_and_counts_at_the_shell(mole, origin):
    def titles(*arguments):
        return [each["title"] for each in mole.lines("search", "--json", *arguments)]

    origin.pages["/feed"] = rss(*(entry(title, guid=f"g{n}") for n, title in enumerate(TITLES)))
    mole.apply({"name": "s", "url": f"{origin.url}/feed"})
    poll(mole, origin)
    assert titles("--sort", "newest") == titles("WeWork", "OR", "Disney", "--sort", "newest") == TITLES
    assert titles("WeWork", "-SoftBank") == titles("-SoftBank", "WeWork") == TITLES[:1]
    assert titles("--any", "who is planning layoffs") == [TITLES[0], TITLES[3]]
    assert mole.lines("search", "layoff", "--count-by", "source", "--json") == [
        {"total": 2, "counts": {"source": {"s": 2}}}
    ]
    assert [each["title"] for each in mole.lines("export", "--query", "Disney -layoff")] == ["Disney hires"]
    delete_index(mole)
    mole("verify", "--repair")
    assert titles("--sort", "newest") == TITLES


def test_counts_say_when_they_leave_values_out(embedded, origin):
    origin.pages["/feed"] = rss(entry("One", guid="1"))
    embedded.apply({"name": "s", "url": f"{origin.url}/feed", "tags": ["a", "b", "c"]})
    embedded("run", "--once")
    cut, whole = (embedded.in_process("search", "--count-by", "tag", "--json", "--limit", n) for n in "23")
    assert '{"a":1,"b":1}' in cut.stdout and "more tags" in cut.stderr
    assert '{"a":1,"b":1,"c":1}' in whole.stdout and not whole.stderr

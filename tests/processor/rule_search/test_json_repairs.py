import json

from tests.support.repairs import changed, repair_list, rows_of, source_with

LINK = {"select": "slug", "template": "/jobs/${value}"}
FIELDS = {"id": "id", "url": LINK, "title": "name", "published_at": "date", "tags": "tags"}
SOURCE = source_with(
    {"each": "items", "fields": FIELDS, "next": {"select": "next", "template": "?p=${value}"}}
)


def old(numbers):
    def item(n):
        return {
            "id": n,
            "slug": f"job-{n}",
            "name": f"Job {n}",
            "date": f"2024-03-{n:02}",
            "tags": [f"t{n}", "all"],
        }

    return json.dumps({"items": list(map(item, numbers)), "next": 2})


def moved(n):
    about = {"job-title": f"Job {n}", "updated": f"2024-03-{n:02}", "created": f"2024-03-{n:02}"}
    return {"key": n, "slug": f"job-{n}", "about": about, "labels": [{"name": f"t{n}"}, {"name": "all"}]}


def test_renamed_and_moved_keys_are_found_by_their_values():
    popular = [{"key": n, "title": f"Job {n}"} for n in range(1, 7)]
    data = {"popular": popular, "data": {"jobs": list(map(moved, range(3, 9)))}, "paging": {"next": 2}}
    repair = repair_list(SOURCE, old(range(1, 7)), json.dumps(data), keeps_old=True)
    assert changed(repair) == {
        "each": "data.jobs",
        "fields.id": "key",
        "fields.title": 'about."job-title"',
        "fields.published_at": "about.created",
        "fields.tags": "labels[].name",
        "next": "paging.next",
    }
    assert repair.is_confirmed
    assert rows_of(SOURCE, json.dumps(data), repair.rules) == rows_of(SOURCE, old(range(3, 9)))


def test_an_empty_answer_or_an_error_gives_no_repair():
    for answer in {"items": []}, {"error": "try later"}, None:
        assert repair_list(SOURCE, old(range(1, 7)), json.dumps(answer)) is None


def test_a_link_rule_is_repaired():
    source = source_with({"follow": {"select": "items[].slug", "template": "/jobs/${value}", "as": "other"}})
    repair = repair_list(source, old(range(1, 7)), json.dumps({"jobs": list(map(moved, range(3, 9)))}))
    assert changed(repair) == {"follow": "jobs[].slug"} and repair.is_confirmed

"""A custom field with two types is told of when a source is saved."""


def shop(name, form="html", **price):
    kind = {"format": form, "each": "li", "fields": {"title": "h2", "price": {"select": "b", **price}}}
    return {"name": name, "url": f"http://127.0.0.1:1/{name}", "pages": {"list": kind}}


def test_a_clash_with_another_source_or_with_earlier_rules_is_told_once(embedded):
    def warnings(*sources):
        return [line for line in embedded.apply(*sources).stderr.splitlines() if "price" in line]

    assert not warnings(shop("a", type="number"), shop("b", type="number"), shop("api", "json"))
    [line] = warnings(shop("c"))
    assert 'c: the field "price" is text here, and a number in "a".' in line
    assert not warnings(shop("c"))
    [line] = warnings(shop("a", type="date"))
    assert "is a date here, and a number in its earlier" in line

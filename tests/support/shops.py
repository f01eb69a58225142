"""A shop for a `world`: a list of products, and a page for each."""

SHOP = "http://shop.test"
LIST = f"{SHOP}/list"
ROW = {"url": "a::attr(href)", "title": "a", "price": ".price"}


def listing(prices, price_class="price", more=""):
    rows = (
        f'<li><a href="/p/{name}">{name}</a> <b class="{price_class}">{price}</b> <i>old {price}</i>'
        for name, price in prices.items()
    )
    return f"<h1>Shop</h1><ul>{''.join(rows)}</ul>{more}"


def product(name, stock=1, stock_class="stock"):
    return f'<h1>{name}</h1><p class="about">All about {name}.</p><p class="{stock_class}">{stock}</p>'


def rows_only(world, each="li", fields=ROW, **keys):
    world.subscribe("shop", LIST, pages={"list": {"each": each, "fields": fields}}, rate=100, **keys)


def with_pages(world, page_fields, fields=ROW, **keys):
    pages = {
        "list": {"each": "li", "fields": fields, "detail": {"as": "item"}},
        "item": {"fields": page_fields},
    }
    world.subscribe("shop", LIST, pages=pages, rate=100, **keys)


def values(world, name):
    return {document.title: document.fields.get(name) for document in world.documents()}


def history(world, title, name):
    [document] = [each for each in world.documents() if each.title == title]
    versions = world.versions(document)
    assert [each.version for each in versions] == list(range(1, document.version + 1))
    return [each.fields.get(name) for each in versions]

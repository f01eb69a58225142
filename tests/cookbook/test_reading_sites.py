"""The recipes for sites that have no plain feed, each against a site that changes between polls."""

import json
from html import escape
from urllib.parse import parse_qsl, unquote

from tests.support.origin import Reply
from tests.support.pages import article, entry, rss
from tests.support.recipes import apply_example, by_title, page_of, paths, poll


def test_a_government_list_in_gbk_with_unlinked_pages(mole, origin):
    notices = list(range(1, 6))

    def publish():
        for number, name in enumerate(["index", "index_1", "index_2"], 1):
            rows = (
                f'<li><a href="./2024/{n}.{"html" if n % 3 else "pdf"}"'
                f' title="关于镕铸的第{n}号通知">关于…</a>'
                f'<span class="date">2024年3月{n}日</span></li>'
                for n in page_of(notices, number, 2)
            )
            origin.pages[f"/notices/{name}.html"] = in_gbk(f'<ul class="list">{"".join(rows)}</ul>')
        for n in notices:
            text = f"<title>县人民政府</title><h1>关于镕铸的第{n}号通知</h1>"
            text += f"<div><p>第{n}号：{'请各单位认真落实。' * 9}</p></div>"
            origin.pages |= {f"/notices/2024/{n}.html": in_gbk(text), f"/notices/2024/{n}.pdf": b"%PDF-1.7"}

    def in_gbk(text):
        return Reply(text.encode("gbk"), headers={"Content-Type": "text/html"})

    apply_example(mole, origin, "government-list")
    publish()
    assert "/notices/index_3.html" in paths(poll(mole, origin))
    notices.append(6)
    publish()
    assert paths(poll(mole, origin)) == [
        "/notices/2024/6.pdf",
        "/notices/index.html",
        "/notices/index_1.html",
    ]
    found = by_title(mole)
    assert found.keys() == {f"关于镕铸的第{n}号通知" for n in notices}
    page, file = found["关于镕铸的第2号通知"], found["关于镕铸的第3号通知"]
    assert page["published_at"] == "2024-03-02T00:00:00Z" and page["text"].startswith("第2号：请各单位")
    assert (file["enclosures"], file["text"]) == ([f"{origin.url}/notices/2024/3.pdf"], None)
    assert [mole.status()["sources"][0][count] for count in ("pending", "retrying", "failed")] == [0, 0, 0]


def test_a_form_post_with_an_offset_and_html_in_cdata(embedded, origin):
    tenders = list(range(45))

    def answer(seen):
        form = dict(parse_qsl(seen.body.decode()))
        if (seen.method, seen.headers["Content-Type"]) != ("POST", "application/x-www-form-urlencoded"):
            return Reply(status=405)
        rows = (
            f'<record><![CDATA[<li><a href="/t/{n}">Tender {n} &amp; co</a>'
            "<span>2024-03-05</span></li>]]></record>"
            for n in tenders[::-1][int(form["start"]) :][: int(form["size"])]
        )
        return f"<datastore><recordset>{''.join(rows)}</recordset></datastore>"

    origin.pages["/module/dataproxy.jsp"] = answer
    apply_example(embedded, origin, "form-post")
    forms = [f"column=tenders&start={start}&size=20".encode() for start in (0, 20, 40, 60)]
    assert [seen.body for seen in poll(embedded, origin)] == forms
    tenders += [45, 46]
    assert [seen.body for seen in poll(embedded, origin)] == forms[:2]
    assert {title: each["url"] for title, each in by_title(embedded).items()} == {
        f"Tender {n} & co": f"{origin.url}/t/{n}" for n in tenders
    }


def test_articles_that_span_several_pages(mole, origin):
    def publish(name, parts):
        for n, part in enumerate(parts, 1):
            pager = f'<a rel="next" href="{name}?p={n + 1}">Next</a>' if n < len(parts) else ""
            origin.pages[f"/{name}?p={n}"] = (
                f'<title>Page {n}</title><meta name="author" content="Desk {n}">{article("advert")}'
                f'<div class="story-body"><p>{part}</p><div class="pager">Page {n} {pager}</div></div>'
            )
        return entry(name, f"/{name}?p=1", name)

    entries = [publish("Long", ["One", "Two", "Three"]), publish("Short", ["Only"])]
    origin.pages["/feed.xml"] = rss(*entries)
    apply_example(mole, origin, "multi-page-articles")
    assert len(poll(mole, origin)) == 5
    origin.pages["/feed.xml"] = rss(publish("Cut", ["First", "Second", "Gone"]), *entries)
    del origin.pages["/Cut?p=3"]
    assert paths(poll(mole, origin)) == ["/Cut?p=1", "/Cut?p=2", "/Cut?p=3", "/feed.xml"]
    found = by_title(mole)
    assert {title: each["text"] for title, each in found.items()} == {
        "Long": "One\n\nTwo\n\nThree",
        "Short": "Only",
        "Cut": "First\n\nSecond",
    }
    assert (found["Long"]["url"], found["Long"]["author"]) == (f"{origin.url}/Long?p=1", "Desk 1")


def test_graphql_and_a_get_api_with_cursors(mole, origin):
    posts, stock = list(range(50)), dict.fromkeys(range(5), 9)
    awkward = 'a+b/c=&d#"\\ ${MOLE_SECRET_SHOP} 桥:'

    def graphql(seen):
        variables = json.loads(seen.body)["variables"]
        before = int(variables["after"].removeprefix(awkward)) if variables["after"] else len(posts)
        shown = posts[:before][::-1][: variables["first"]]
        nodes = [{"id": n, "title": f"Post {n}", "url": f"/post/{n}"} for n in shown]
        info = {"hasNextPage": shown[-1] > 0, "endCursor": f"{awkward}{shown[-1]}"}
        return json.dumps({"data": {"posts": {"nodes": nodes, "pageInfo": info}}})

    def products(seen):
        if seen.headers["Authorization"] != "Bearer open-sesame":
            return Reply(status=401)
        start = int(seen.query.get("cursor", "0").removeprefix(awkward))
        items = [
            {"sku": n, "name": f"Product {n}", "link": f"/p/{n}", "inventory": {"count": stock[n]}}
            for n in list(stock)[start : start + 2]
        ]
        cursor = f"{awkward}{start + 2}" if start + 2 < len(stock) else None
        return json.dumps({"data": {"items": items}, "paging": {"cursor": cursor}})

    origin.pages |= {"/graphql": graphql, "/v1/products": products}
    apply_example(mole, origin, "cursor-apis")
    requests = poll(mole, origin, MOLE_SECRET_SHOP="open-sesame")
    assert len(requests) == 3 + 3 and not any("open-sesame" in f"{seen.path}{seen.body}" for seen in requests)
    posts.append(50)
    stock[4] = 0  # on the last page, behind pages that are as they were
    assert len(poll(mole, origin, MOLE_SECRET_SHOP="open-sesame")) == 2 + 3
    found = by_title(mole)
    assert found.keys() == {*(f"Post {n}" for n in posts), *(f"Product {n}" for n in stock)}
    assert found["Product 4"]["fields"] == {"id": 4, "stock": 0}


def test_ids_become_pages_with_json_in_a_script_tag(embedded, origin):
    def publish(ids):
        origin.pages["/api/latest.json"] = json.dumps(ids)
        for n in ids:
            story = {"title": f"Story {n}", "created": 1709620200, "bodyHtml": f"<p>A &amp; B</p><p>{n}</p>"}
            data = json.dumps({"props": {"story": story}})
            origin.pages[f"/stories/{n}"] = (
                f'<html><div id="app"></div><script id="__NEXT_DATA__">{data}</script>'
            )

    apply_example(embedded, origin, "ids-to-pages")
    publish([2, 1])
    poll(embedded, origin)
    publish([3, 2])
    assert paths(poll(embedded, origin)) == ["/api/latest.json", "/stories/3"]
    assert {
        title: (each["url"], each["text"], each["published_at"]) for title, each in by_title(embedded).items()
    } == {
        f"Story {n}": (f"{origin.url}/stories/{n}", f"A & B\n\n{n}", "2024-03-05T06:30:00Z")
        for n in (1, 2, 3)
    }


def test_jsonp_over_numbered_files(embedded, origin):
    def publish(count):
        for number in range(1, (count + 2) // 3 + 1):
            rows = [
                {"id": n, "title": f"Flash {n}", "link": f"/f/{n}", "time": "2024-03-05 14:30"}
                for n in page_of(range(count), number, 3)
            ]
            origin.pages[f"/data/latest_{number}.js"] = f"show({json.dumps({'data': {'list': rows}})});"

    apply_example(embedded, origin, "jsonp")
    publish(8)
    assert len(poll(embedded, origin)) == 4
    publish(12)
    assert paths(poll(embedded, origin)) == [f"/data/latest_{number}.js" for number in (1, 2, 3)]
    assert {title: each["published_at"] for title, each in by_title(embedded).items()} == {
        f"Flash {n}": "2024-03-05T06:30:00Z" for n in range(12)
    }


def test_ids_in_onclick_with_an_api_behind_a_route(embedded, origin):
    ids = ["17", "18"]
    origin.pages["/permits"] = lambda _: (
        "<table>"
        + "".join(
            f"""<tr onclick="openDetail('{escape(n)}', 1)"><td class="name">Permit {escape(n)}""" for n in ids
        )
    )
    origin.pages["/api/permit"] = lambda seen: json.dumps(
        {"data": {"content": f"<b>{escape(str(seen.query))}</b>"}}
    )
    apply_example(embedded, origin, "onclick-ids")
    poll(embedded, origin)
    ids.append("19&admin=1#/../x")
    assert len(poll(embedded, origin)) == 2
    found = by_title(embedded)
    assert {title: each["text"] for title, each in found.items()} == {
        f"Permit {n}": str({"id": n}) for n in ids
    }
    assert [unquote(found[f"Permit {n}"]["url"]) for n in ids] == [
        f"{origin.url}/app/#/permit/{n}" for n in ids
    ]


def test_a_forum_thread_is_read_again_only_when_its_replies_change(mole, origin):
    threads = {"a": 3, "b": 1}

    def publish(hours):
        origin.pages["/board/7"] = "<table>" + "".join(
            f'<tr class="thread"><td><a class="subject" href="/t/{name}/1">Thread {name}</a>'
            f'<td class="replies">{count - 1}<td class="last">{hours}小时前'
            for name, count in threads.items()
        )
        for name, count in threads.items():
            for first in range(0, count, 2):
                origin.pages[f"/t/{name}/{first // 2 + 1}"] = "".join(
                    f'<div class="post" id="p{n}"><b class="author">user{n}</b>'
                    f'<i class="time">{hours}小时前</i>'
                    f'<p class="message">Post {name}{n}</p></div>'
                    for n in range(first, min(first + 2, count))
                ) + (f'<a class="next" href="{first // 2 + 2}">下一页</a>' if first + 2 < count else "")

    apply_example(mole, origin, "forum")
    publish(3)
    poll(mole, origin)
    before = {each["text"]: each for each in mole.documents("--cursor", "cursor")}
    assert before.keys() == {"Post a0", "Post a1", "Post a2", "Post b0"}
    assert (before["Post a2"]["title"], before["Post a2"]["author"]) == ("Thread a", "user2")
    publish(4)
    assert paths(poll(mole, origin)) == ["/board/7"] and mole.documents("--cursor", "cursor") == []
    threads["a"] = 5
    publish(5)
    assert paths(poll(mole, origin)) == ["/board/7", "/t/a/1", "/t/a/2", "/t/a/3"]
    after = {each["text"]: each for each in mole.documents()}
    assert after.keys() == before.keys() | {"Post a3", "Post a4"}
    assert all(after[text]["published_at"] == each["published_at"] for text, each in before.items())

"""Pages that scripts build."""

import json
import secrets
from urllib.parse import parse_qs

from tests.support.origin import Reply, redirect

SHOW = """const show = items => items.forEach(item => {
  const row = document.createElement("li");
  row.innerHTML = `<a href="/item/${item.id}"></a>`;
  row.firstChild.textContent = item.title;
  document.querySelector("ul").append(row);
});
let page = 0;
const more = async () => {
  const {items, last} = await (await fetch(`/api/items?page=${++page}`)).json();
  show(items);
  return last;
};"""
ROWS = {"each": "li", "fields": {"url": "a::attr(href)", "title": "a"}}


def page(script="", body=""):
    head = "<!doctype html><title>Harbour</title><style>li {height: 400px}</style>"
    return f"{head}{body}<script>{script}</script>"


def as_json(value, **rest):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json"}, **rest)


def titles(count):
    return sorted(f"Item {number} 港" for number in range(count))


def serve_items(origin, count, size=3, delay=0.05):
    def items(seen):
        start = (int(seen.query["page"]) - 1) * size
        found = [{"id": n, "title": f"Item {n} 港"} for n in range(start, min(start + size, count))]
        return as_json({"items": found, "last": start + size >= count}, delay=delay)

    origin.pages["/api/items"] = items
    origin.pages["/list"] = page(SHOW + "more()", "<ul></ul>")
    origin.pages["/scroll"] = page(
        SHOW
        + """let busy, last;
        new IntersectionObserver(async ([end]) => {
          if (end.isIntersecting && !busy && !last) { busy = true; last = await more(); busy = false; }
        }).observe(document.querySelector("hr"));""",
        "<ul></ul><hr><footer style='height: 2000px'></footer>",
    )
    origin.pages["/button"] = page(
        SHOW
        + """const button = document.querySelector("button");
        (button.onclick = async () => button.hidden = await more())();""",
        "<ul></ul><button>Load more</button>",
    )


def serve_login(origin, password, private):
    """`private` maps paths to what a member gets there. Gives the sessions that have been opened."""
    sessions = []
    form = "<form method=post><input name=user><input name=password type=password><button>Go</button></form>"

    def is_member(seen):
        return any(f"session={session}" in (seen.headers["Cookie"] or "") for session in sessions)

    def login(seen):
        if parse_qs(seen.body.decode()) == {"user": ["ann"], "password": [password]}:
            sessions.append(secrets.token_hex(8))
            return redirect(next(iter(private)), 303, **{"Set-Cookie": f"session={sessions[-1]}; HttpOnly"})
        if seen.method == "POST":
            return Reply("Wrong password", status=401)
        return redirect(next(iter(private))) if is_member(seen) else page(body=form)

    origin.pages["/login"] = login
    for path, content in private.items():
        origin.pages[path] = lambda seen, content=content: content if is_member(seen) else redirect("/login")
    return sessions


def sign_in(secret):
    return [
        {"fill": "[name=user]", "with": "ann"},
        {"fill": "[name=password]", "with": secret},
        {"click": "button"},
    ]

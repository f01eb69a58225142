# A list that a script builds.
name: rendered
url: https://shop.example.com/list
pages:
  list:
    fetch: browser
    actions: [{wait: li}]
    each: li
    fields: {url: "a::attr(href)", title: a}
    detail: item
  item:
    format: article   # these pages need no script, so they come by plain HTTP
---
# A list that grows as it is scrolled.
name: endless
url: https://shop.example.com/scroll
pages:
  list:
    fetch: browser
    actions: [{scroll: 20}]
    each: li
    fields: {url: "a::attr(href)", title: a}
---
# A "load more" button.
name: load-more
url: https://shop.example.com/button
pages:
  list:
    fetch: browser
    actions: [{click: button, times: 20}]
    each: li
    fields: {url: "a::attr(href)", title: a}
---
# The JSON that the page asks for, in place of its HTML.
name: captured
url: https://shop.example.com/scroll
pages:
  list:
    fetch: browser
    actions: [{scroll: 20}]
    capture: /api/items
    each: items
    fields: {id: id, title: title, url: {template: "/item/${id}"}}
---
# A login form. Set MOLE_SECRET_PASSWORD where Mole runs.
name: signed-in
url: https://shop.example.com/login
fetch: browser
pages:
  list:
    actions:
      - {fill: "[name=user]", with: ann}
      - {fill: "[name=password]", with: "${MOLE_SECRET_PASSWORD}"}
      - click: button
      - wait: li
    each: li
    fields: {url: "a::attr(href)", title: a}
    detail: report
  report:
    fields: {text: p}

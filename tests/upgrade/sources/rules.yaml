defaults: {rate: 200, burst: 50}
sources:
  - {name: news, url: "http://127.0.0.1:11735/news.xml", every: auto, tags: [local]}
  - {name: compacted, url: "http://127.0.0.1:11735/compacted.xml", compact_after: 1s}
  - {name: kept, url: "http://127.0.0.1:11735/kept.xml", keep: 36500d}
  - {name: retried, url: "http://127.0.0.1:11735/retried.xml"}
  - {name: manual, url: "http://127.0.0.1:11735/manual/", crawl: {include: /manual/, max_pages: 3}}
  - {name: submitted}
  - {name: parked, enabled: false}

  - name: shop
    url: http://127.0.0.1:11735/shop/
    timezone: Asia/Shanghai
    pages:
      list:
        each: li
        fields:
          url: a::attr(href)
          title: a
          published_at: i
          price: {select: b, regex: "[0-9.]+", type: number}
        detail: item
        next: a.older::attr(href)
      item: {format: article}

  - name: api
    url: http://127.0.0.1:11735/api
    pages:
      search:
        body: {query: all}
        each: items
        fields: {id: id, title: name}
        detail: {as: one, template: "/api/${id}"}
      one:
        fields: {text: p}

  - name: forum
    url: http://127.0.0.1:11735/forum
    pages:
      threads:
        follow: {select: "li a::attr(href)", as: thread}
      thread:
        fields: {title: h1, text: {select: p, many: true}}

  - name: tide
    url: http://127.0.0.1:11735/tide
    pages:
      table:
        fields: {title: h1, metres: {select: b, type: number}}

  - name: members
    url: http://ann:tr0ub4dor@127.0.0.1:11735/members.xml?key=9f8e7d6c5b4a39281706

  - name: ledger
    url: http://ann:tr0ub4dor@127.0.0.1:11735/ledger?key=9f8e7d6c5b4a39281706
    pages:
      list:
        each: tr
        fields: {title: th, state: td}

  - name: vault
    url: http://ann:tr0ub4dor@127.0.0.1:11735/vault?key=9f8e7d6c5b4a39281706
    pages:
      list:
        each: tr
        fields: {url: "a::attr(href)", title: a}
        detail: paper
      paper: {format: article}

  - name: balance
    url: http://ann:tr0ub4dor@127.0.0.1:11735/balance?key=9f8e7d6c5b4a39281706
    pages:
      page:
        fields: {title: h1, text: p}

  - {name: odd, url: "http://127.0.0.1:11735/odd.xml"}

  - name: calendar
    url: http://127.0.0.1:11735/calendar
    timezone: Europe/Berlin
    pages:
      list:
        each: tr
        fields: {title: th, published_at: td, deadline: {select: td, type: date}}

  - name: events
    url: http://127.0.0.1:11735/events
    timezone: Europe/Berlin
    pages:
      list:
        each: tr
        fields: {url: "a::attr(href)", title: a, published_at: td}
        detail: {as: event, watch: [title, published_at]}
      event: {format: article}

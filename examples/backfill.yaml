# A list with a long history. A poll reads only as far as there is something new.
name: archive
url: https://news.example.com/archive
pages:
  list:
    each: ul.news li
    fields: {url: "a::attr(href)", title: a}
    next: a.older::attr(href)

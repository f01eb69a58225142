# Rules as they are after a repair: the site had renamed .byline to .writer.
name: city-news
url: https://news.example.com/latest
pages:
  list:
    each: ul.news li
    fields: {url: "a::attr(href)", title: a, section: .section}
    detail: story
  story:
    format: article
    fields:
      writer: .writer

# A list in GBK that alone has the titles and the dates. Its pages are numbered, and nothing links to them.
name: county-notices
url: https://gov.example.com/notices/index.html
encoding: gbk
timezone: Asia/Shanghai
pages:
  list:
    each: ul.list li
    fields:
      url: a::attr(href)
      title: a::attr(title)
      published_at: span.date
    detail: notice
    next: {template: "index_${page-1}.html"}   # the second page is index_1.html
  notice:
    format: article

# A feed whose articles run over several pages.
name: long-reads
url: https://magazine.example.com/feed.xml
pages:
  feed:
    format: feed
    detail: story
  story:
    format: article
    fields:
      text: div.story-body   # in place of the text that Mole would choose
    remove: [.pager]
    next: .pager a[rel=next]::attr(href)

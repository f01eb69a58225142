# One document for each post. A thread is read again only when its count of replies changes.
name: forum
url: https://forum.example.com/board/7
timezone: Asia/Shanghai
pages:
  board:
    each: tr.thread
    fields:
      url: a.subject::attr(href)
      title: a.subject
      replies: {select: td.replies, type: number}
      last_reply: {select: td.last, type: date}
    detail: {as: thread, watch: [replies]}
  thread:
    each: div.post
    fields:
      id: {select: "::attr(id)", template: "${url}#${value}"}   # unique across threads
      author: .author
      published_at: .time
      text: .message
    next: {select: "a.next::attr(href)", until: end, depth: 200}   # new posts are on the last page

name: news-app
url: https://api.example.com/
robots: false
pages:
  headlines:
    fetch: app
    actions:
      - launch: com.example.news
      - tap: Latest
      - {swipe: up, times: 10}
    capture: /v2/headlines
    each: items
    fields: {id: id, title: title, url: link}
---
name: forum-app
url: https://api.example.com/
robots: false
pages:
  posts:
    fetch: app
    capture: /v2/posts
    each: posts
    fields: {id: id, title: subject, text: body}

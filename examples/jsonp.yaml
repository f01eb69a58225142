# Files such as latest_1.js, latest_2.js, each of which calls a function with its data.
name: ticker
url: https://news.example.com/data/latest_1.js
timezone: Asia/Shanghai
pages:
  file:
    each: data.list
    fields: {id: id, title: title, url: link, published_at: time}
    next: {template: "latest_${page}.js"}

# A source whose documents go on to another system.
name: wire
url: https://news.example.com/feed.xml
every: 5m
tags: [wire]

# A source whose pages an outside worker fetches. Start one with: python examples/worker.py
name: outside
url: https://news.example.com/feed.xml
fetch: external

# Several feeds with shared defaults.
defaults:
  every: 1h
  tags: [reading]
sources:
  - name: example-blog
    url: https://blog.example.com/feed.xml
  - name: example-releases
    url: https://code.example.com/releases.atom
    full_text: false   # the entries say it all, so their pages are not fetched

# Every page of a manual, but for its old versions.
name: manual
url: https://docs.example.com/manual/
crawl:
  include: /manual/
  exclude: [/old/, '[?&]print=']
  max_pages: 2000

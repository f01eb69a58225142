# Documents that are of no use after a month.
name: job-ads
url: https://jobs.example.com/feed.xml
keep: 30d

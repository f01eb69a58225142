# A source that is fetched through a proxy. Set MOLE_SECRET_PROXY to http://USER:PASSWORD@HOST:PORT.
name: abroad
url: https://news.example.com/feed.xml
proxy: ${MOLE_SECRET_PROXY}

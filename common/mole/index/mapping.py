"""The index template, in terms that Elasticsearch and OpenSearch share."""

from typing import Any

_TEXT = {"type": "text", "analyzer": "mole_text"}
_KEYWORD = {"type": "keyword", "ignore_above": 2048}  # in characters; over 32,766 bytes would be refused
_KEPT_ONLY = {"type": "keyword", "index": False, "doc_values": False}
_DATE = {"type": "date", "format": "strict_date_time_no_millis"}


def index_template(alias: str) -> dict[str, Any]:
    return {
        "index_patterns": [f"{alias}-2*"],
        # Above Elasticsearch's built-in templates, which a namespace such as "logs" would overlap.
        "priority": 501,
        "template": {
            "aliases": {alias: {}},
            "settings": {
                "number_of_shards": 1,
                "auto_expand_replicas": "0-1",
                "gc_deletes": "1h",  # how long a late write cannot bring a deleted document back
                "analysis": {
                    "filter": {"mole_pairs": {"type": "cjk_bigram", "output_unigrams": True}},
                    # The built-in `cjk` analyzer drops English stop words, which harms phrase search.
                    "analyzer": {
                        "mole_text": {
                            "char_filter": ["mole_separators"],
                            "tokenizer": "standard",
                            "filter": ["cjk_width", "lowercase", "asciifolding", "mole_pairs"],
                        }
                    },
                    # The standard tokenizer keeps "Mole's" and "example.com" whole. SQLite splits them.
                    "char_filter": {
                        "mole_separators": {
                            "type": "mapping",
                            "mappings": [f"{mark}=>-" for mark in "'’.,:_"],
                        }
                    },
                },
            },
            "mappings": {
                "dynamic": False,
                "properties": {
                    "id": _KEYWORD,
                    "source": _KEYWORD,
                    "sources": _KEYWORD,
                    "url": _KEYWORD,
                    "site": _KEYWORD,
                    "title": _TEXT,
                    "text": _TEXT,
                    "summary": {"type": "text", "index": False},
                    "author": _KEYWORD,
                    "published_at": _DATE,
                    "language": _KEYWORD,
                    "tags": _KEYWORD,
                    "image": _KEPT_ONLY,
                    "enclosures": _KEPT_ONLY,
                    "fields": {"type": "object", "enabled": False},
                    "first_seen": _DATE,
                    "fetched_at": _DATE,
                    "other_text": _TEXT,
                    "source_count": {"type": "integer"},
                },
            },
        },
    }

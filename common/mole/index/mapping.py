"""The index template, in terms that Elasticsearch and OpenSearch share."""

from typing import Any

from mole.text import SOUTHEAST_ASIAN

FORMAT = 2  # an index with another is made again from the archive. Those of Mole 0.1.0 have none
SEARCHED = ["title^3", "text", "other_text"]

_RANKED = {"type": "text", "analyzer": "mole_text"}
_AGGREGATED = {"type": "keyword", "ignore_above": 2048}  # in characters; over 32,766 bytes would be refused
_FILTERED = _AGGREGATED | {"doc_values": False}
_KEPT_ONLY = {"type": "keyword", "index": False, "doc_values": False}
_DATE = {"type": "date", "format": "strict_date_optional_time"}  # Kibana asks with days and milliseconds

_PROPERTIES = {
    "id": _KEPT_ONLY,  # `_id` finds a document
    "source": _KEPT_ONLY,
    "sources": _AGGREGATED,
    "url": _KEPT_ONLY,
    "site": _AGGREGATED,
    "title": _RANKED,
    "text": _RANKED,
    "summary": _KEPT_ONLY,
    "author": _FILTERED,
    "published_at": _DATE | {"doc_values": False},
    "language": _FILTERED,
    "tags": _FILTERED,
    "image": _KEPT_ONLY,
    "enclosures": _KEPT_ONLY,
    "fields": {"type": "object", "enabled": False},
    "first_seen": _DATE,
    "fetched_at": _DATE | {"index": False, "doc_values": False},
    "version": {"type": "integer"},
    "changed_at": _DATE,
    "other_text": _RANKED,
    "field_terms": _FILTERED,
}


def index_template(alias: str, refresh_interval: str, meta: dict[str, Any]) -> dict[str, Any]:
    return {
        "index_patterns": [f"{alias}-2*"],
        # Above Elasticsearch's built-in templates, which a namespace such as "logs" would overlap.
        "priority": 501,
        "template": {
            "aliases": {alias: {}},
            "settings": {
                "number_of_shards": 1,
                "auto_expand_replicas": "0-1",
                "codec": "best_compression",
                "refresh_interval": refresh_interval,
                "query.default_field": SEARCHED,  # for bare words in Kibana
                "gc_deletes": "1h",  # how long a late write cannot bring a deleted document back
                "analysis": {
                    "filter": {"mole_pairs": {"type": "cjk_bigram", "output_unigrams": True}},
                    # The built-in `cjk` analyzer drops English stop words, which harms phrase search.
                    "analyzer": {
                        "mole_text": {
                            "char_filter": ["mole_separators", "mole_hangul", "mole_southeast_asian"],
                            "tokenizer": "standard",
                            "filter": ["cjk_width", "lowercase", "asciifolding", "mole_pairs"],
                        }
                    },
                    "char_filter": {
                        # The standard tokenizer takes "3월에" and "LG전자" for one Latin word each.
                        "mole_hangul": {
                            "type": "pattern_replace",
                            "pattern": "[가-힣]+",
                            "replacement": " $0 ",
                        },
                        # It takes a whole clause of Thai for one word. Letter by letter, a word is a phrase.
                        "mole_southeast_asian": {
                            "type": "pattern_replace",
                            "pattern": f"[{SOUTHEAST_ASIAN}]",
                            "replacement": " $0 ",
                        },
                        # It also keeps "Mole's" and "example.com" whole. SQLite splits them.
                        "mole_separators": {
                            "type": "mapping",
                            "mappings": [f"{mark}=>-" for mark in "'’.,:_"],
                        },
                    },
                },
            },
            "mappings": {"_meta": meta, "dynamic": False, "properties": _PROPERTIES},
        },
    }

"""The index template, in terms that Elasticsearch and OpenSearch share."""

from typing import Any

from mole.index.facets import LONGEST_LABEL
from mole.index.tokens import FOLDED, MARKS
from mole.text import UNSPACED

FORMAT = 3  # an index with another is made again from the archive. Those of Mole 0.1.0 have none
SEARCHED = ["title^3", "text", "other_text"]

_RANKED = {"type": "text", "analyzer": "mole_text"}
_AGGREGATED = {"type": "keyword", "ignore_above": LONGEST_LABEL}  # over 32,766 bytes would be refused
_FILTERED = _AGGREGATED | {"doc_values": False}
_WORDS = {"fields": {"words": _RANKED | {"norms": False, "position_increment_gap": 0}}}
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
    "author": _FILTERED | _WORDS,
    "published_at": _DATE,
    "language": _AGGREGATED,
    "tags": _AGGREGATED | _WORDS,
    "image": _KEPT_ONLY,
    "enclosures": _KEPT_ONLY,
    "fields": {"type": "object", "enabled": False},
    "first_seen": _DATE,
    "fetched_at": _DATE | {"index": False, "doc_values": False},
    "version": {"type": "integer"},
    "changed_at": _DATE,
    "attached_to": _FILTERED,
    "other_text": _RANKED,
    "field_terms": _FILTERED,
    "position": {"type": "integer", "index": False},
}

# The words are those that the embedded index finds. In a script without spaces, each character is one.
_LETTER = r"\p{L}\p{N}\p{Mc}\p{Mn}"
_UNSPACED = f"{UNSPACED}\uff66-\uff9f"
_ANALYSIS = {
    "char_filter": {
        "mole_marks": {"type": "pattern_replace", "pattern": f"[{MARKS}]", "replacement": ""},
        # A word between two runs, so that no run is found across a space or a full stop.
        "mole_gaps": {
            "type": "pattern_replace",
            "pattern": f"[^{_LETTER}](?<=[{_UNSPACED}][^{_LETTER}])[^{_LETTER}]*+(?=[{_UNSPACED}])",
            "replacement": " \ua78f ",
        },
        "mole_letters": {"type": "mapping", "mappings": [f"{one}=>{other}" for one, other in FOLDED.items()]},
    },
    "tokenizer": {
        "mole_words": {
            "type": "pattern",
            "pattern": f"[{_UNSPACED}][\uff9e\uff9f\u3099\u309a]?|[{_LETTER}&&[^{_UNSPACED}]]++",
            "group": 0,
        }
    },
    "filter": {"mole_length": {"type": "truncate", "length": 8000}},
    "analyzer": {
        "mole_text": {
            "char_filter": ["mole_marks", "mole_gaps", "mole_letters"],
            "tokenizer": "mole_words",
            "filter": ["cjk_width", "lowercase", "asciifolding", "mole_length"],
        }
    },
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
                "analysis": _ANALYSIS,
            },
            "mappings": {"_meta": meta, "dynamic": False, "properties": _PROPERTIES},
        },
    }

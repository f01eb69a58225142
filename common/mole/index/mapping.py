"""The index template, in terms that Elasticsearch and OpenSearch share."""

from collections.abc import Mapping
from typing import Any

from mole.index.custom_fields import MOST_INNER_NAMES, MOST_NAMES, FieldType
from mole.index.facets import LONGEST_LABEL
from mole.index.tokens import FOLDED, MARKS
from mole.text import UNSPACED

FORMAT = 4  # an index with another is made again from the archive. Those of Mole 0.1.0 have none
SEARCHED = ["title^3", "text", "summary", "author.words", "tags.words", "other_text"]
ANALYZER = "mole_text"

_RANKED = {
    "type": "text",
    "analyzer": ANALYZER,
    "search_analyzer": "mole_unquoted",
    "search_quote_analyzer": ANALYZER,
}
# No phrase runs from one value into the next. The default gap, of 100, takes more bits.
_LISTED = _RANKED | {"position_increment_gap": 1}
_WORDS = _LISTED | {"norms": False}
_AGGREGATED = {"type": "keyword", "ignore_above": LONGEST_LABEL}  # over 32,766 bytes would be refused
_FILTERED = _AGGREGATED | {"doc_values": False}
_URL = _FILTERED | {"ignore_above": 8191}
_WITH_WORDS = _AGGREGATED | {"fields": {"words": _WORDS}}
_DATE = {"type": "date", "format": "strict_date_optional_time"}  # Kibana asks with days and milliseconds
# Filtered by its doc values, which charts need anyway. That takes Elasticsearch 8.1 or OpenSearch 2.14.
# See "Doc-value-only fields" in Elasticsearch's reference. To Kibana, such a field is like any other.
_UNINDEXED = {"index": False}  # not for keywords, in which OpenSearch would refuse `*word`
_OTHER_DATE = _DATE | _UNINDEXED
_INTEGER = {"type": "integer"} | _UNINDEXED
_NUMBER = {"type": "double", "coerce": False} | _UNINDEXED  # or "30" would meet a range, though it is text
_STRICT = {"type": "object", "dynamic": "strict"}  # see field_mappings.py

_PROPERTIES = {
    # Not a keyword with a normalizer, of which Kibana would show only what is indexed.
    "id": {"type": "text", "analyzer": "mole_id", "index_options": "docs", "norms": False},
    "source": _AGGREGATED,
    "sources": _AGGREGATED,
    "url": _URL,
    "site": _AGGREGATED,
    "title": _RANKED,
    "text": _RANKED,
    "summary": _RANKED,
    "author": _WITH_WORDS,
    "published_at": _OTHER_DATE,
    "language": _AGGREGATED,
    "tags": _WITH_WORDS,
    "image": _URL,
    "enclosures": _URL,
    "fields": _STRICT,
    "first_seen": _DATE,
    "fetched_at": _OTHER_DATE,
    "version": _INTEGER,
    "changed_at": _OTHER_DATE,
    "attached_to": _FILTERED,
    # The rest are no fields of a document.
    "all_fields": {"type": "object", "enabled": False},  # only if `fields` cannot take them all
    "other_text": _LISTED,
    "field_terms": _FILTERED,
    "field_numbers": _STRICT,
    "position": _INTEGER,
}
_CUSTOM: dict[FieldType, dict[str, Any]] = {"keyword": _WITH_WORDS, "date": _OTHER_DATE, "double": _NUMBER}

# The words are those that the embedded index finds. In a script without spaces, each character is one.
_LETTER = r"\p{L}\p{N}\p{Mc}\p{Mn}"
_UNSPACED = f"{UNSPACED}\uff66-\uff9f"
_GAP = f"[^{_LETTER}](?<=[{_UNSPACED}][^{_LETTER}])[^{_LETTER}]*+(?=[{_UNSPACED}])"
_CHARACTER = f"[{_UNSPACED}][\uff9e\uff9f\u3099\u309a]?"
_ANALYSIS = {
    "char_filter": {
        "mole_marks": {"type": "pattern_replace", "pattern": f"[{MARKS}]", "replacement": ""},
        # A word between two runs, so that no run is found across a space or a full stop.
        "mole_gaps": {"type": "pattern_replace", "pattern": _GAP, "replacement": " \ua78f "},
        # An id is a hash, so its start tells it from all others, in a third of the space.
        # Lucene compresses only terms that share three characters, which ids in a small segment do not.
        "mole_id": {"type": "pattern_replace", "pattern": "^(.{1,12}).*", "replacement": "id$1"},
        "mole_letters": {"type": "mapping", "mappings": [f"{one}=>{other}" for one, other in FOLDED.items()]},
    },
    "tokenizer": {
        "mole_words": {
            "type": "pattern",
            "pattern": f"{_CHARACTER}|[{_LETTER}&&[^{_UNSPACED}]]++",
            "group": 0,
        },
        "mole_spaces": {"type": "pattern", "pattern": r"[\s\p{Z}]+"},
    },
    "filter": {
        "mole_length": {"type": "truncate", "length": 8000},
        "mole_join_gaps": {"type": "pattern_replace", "pattern": _GAP, "replacement": "-\ua78f-"},
        "mole_join_runs": {"type": "pattern_replace", "pattern": _CHARACTER, "replacement": "-$0-"},
        "mole_parts": {
            "type": "word_delimiter_graph",
            "preserve_original": True,
            "split_on_case_change": False,
            "split_on_numerics": False,
            "stem_english_possessive": False,
            "adjust_offsets": False,
        },
    },
    "analyzer": {
        "mole_id": {"char_filter": ["mole_id"], "tokenizer": "keyword"},
        ANALYZER: {
            "char_filter": ["mole_marks", "mole_gaps", "mole_letters"],
            "tokenizer": "mole_words",
            "filter": ["cjk_width", "lowercase", "asciifolding", "mole_length"],
        },
        # Kibana asks for any one token of unquoted text, and so for 北 or 海. But a server searches for the
        # parts of a token as a phrase if the whole stands beside them, as it does for a synonym.
        "mole_unquoted": {
            "char_filter": ["mole_marks", "mole_letters"],
            "tokenizer": "mole_spaces",
            "filter": [
                "cjk_width",
                "lowercase",
                "mole_join_gaps",
                "mole_join_runs",
                "mole_parts",
                "asciifolding",
            ],
        },
    },
}


def custom_properties(types: Mapping[str, FieldType]) -> dict[str, Any]:
    properties = {f"fields.{path}": _CUSTOM.get(own, {"type": own}) for path, own in sorted(types.items())}
    for name in number_names(types):
        properties[f"fields.{name}"] = _NUMBER | {"copy_to": "other_text"}
        properties[number_alias(name)] = {"type": "alias", "path": f"fields.{name}"}
    return properties


def number_names(types: Mapping[str, FieldType]) -> set[str]:
    """The fields whose values the server can search and compare with no `other_text` or `field_terms`."""
    return {path for path, own in types.items() if own == "double" and "." not in path}


def number_alias(name: str) -> str:
    """Only an index in which the field is a number has it, so a range on it never meets text or a date."""
    return f"field_numbers.{name}.value"


def index_template(alias: str, refresh_interval: str, shards: int, meta: dict[str, Any]) -> dict[str, Any]:
    return {
        "index_patterns": [f"{alias}-2*"],
        # Above Elasticsearch's built-in templates, which a namespace such as "logs" would overlap.
        "priority": 501,
        "template": {
            "aliases": {alias: {}},
            "settings": {
                "number_of_shards": shards,
                # Text counts twice, a number thrice with its alias, and racing processors may add more.
                "mapping.total_fields.limit": 4 * (MOST_NAMES + MOST_INNER_NAMES),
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

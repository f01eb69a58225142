"""JMESPath over JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from mole.errors import PageError
from mole.spec.model import Value
from mole_processor.rules.scope import Scope, unusable


class JsonScope:
    def __init__(self, data: Any) -> None:
        self._data = data

    def items(self, each: Value) -> Sequence[Scope]:
        return [JsonScope(item) for item in self._spread(self._search(each))]

    def matches(self, value: Value) -> Iterator[Any]:
        found = self._search(value)
        if value.many or value.regex or value.template or value.type:
            yield from self._spread(found)
        else:
            yield found

    def _spread(self, found: Any) -> list[Any]:
        return [item for item in (found if isinstance(found, list) else [found]) if item is not None]

    def _search(self, value: Value) -> Any:
        if value.xpath:
            raise PageError(f'the page is JSON, which the XPath "{value.xpath}" cannot read')
        try:
            return jmespath.search(value.select or "@", self._data)
        except (JMESPathError, TypeError, ValueError) as error:
            raise unusable(value.select, "JMESPath", "JSON", error) from None

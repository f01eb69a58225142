"""What the editor does with a click in the view of a page, or a change to a field. Nothing is stored."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from mole.documents import STANDARD_FIELDS
from mole.errors import BadInput, MoleError, PageError
from mole.runtime.concurrency import in_own_thread
from mole.settings import Settings
from mole.spec.model import AUTO_START, Kind, Source, Value, type_of
from mole_admin.console.sources.preview import Fetching, Preview, Previewer, Sample, WebPage
from mole_admin.console.sources.source_form import SourceForm
from mole_admin.sources.picking import Ruled, change_field, pick, remove_field, with_rules
from mole_processor.viewing.request import FindMatches, Matches
from mole_processor.workers.analysis import analyze

_EDITS = "pick", "change", "remove"


class Field(NamedTuple):
    name: str
    rule: str  # empty in automatic mode
    type: str | None  # None if its name decides that


class View(NamedTuple):
    page: WebPage
    encoding: str | None
    matches: Matches
    fields: list[Field]


class EditorState(NamedTuple):
    form: SourceForm
    preview: Preview | None = None
    view: View | None = None
    notes: tuple[str, ...] = ()  # what an edit has done
    refusal: str = ""  # or why it has done nothing
    edited_field: str | None = None


class Picker:
    def __init__(
        self, previewer: Previewer, settings: Settings, sample: Sample, value: Callable[[str], str]
    ) -> None:
        """`value` gives a field of the request."""
        self._previewer, self._settings, self._sample, self._value = previewer, settings, sample, value

    async def act(self, form: SourceForm, action: str) -> EditorState:
        try:
            source = await in_own_thread(form.read)
            preview = await self._preview(source, "all" if action == "preview" else "none")
        except BadInput as error:
            return EditorState(form, Preview([], str(error)))
        shown = next((each for each in preview.pages if each.id == self._value("shown")), None)
        state = EditorState(form, preview)
        if action in _EDITS:
            try:
                ruled, done, field = await self._edit(action, source, preview, shown)
                form = SourceForm.of(ruled.source.to_data())
                source = await in_own_thread(form.read)
                preview = await self._preview(source, "missing")
                state = EditorState(form, preview, notes=(done, *ruled.notes), edited_field=field)
            except MoleError as error:
                state = state._replace(refusal=f"{str(error).removesuffix('.')}.")
        pages = sorted(preview.pages, key=lambda each: each.id != self._value("shown"))
        return state._replace(view=await self._view(source, pages[0]) if pages else None)

    async def _preview(self, source: Source, fetching: Fetching) -> Preview:
        return await self._previewer.preview(source, self._sample, fetching)

    async def _edit(
        self, action: str, source: Source, preview: Preview, page: WebPage | None
    ) -> tuple[Ruled, str, str | None]:
        """Also gives what it has done, and to which field."""
        if not page:
            raise BadInput("the page that was shown is no longer at hand. Press Preview, and try again.")
        ruled, name = await self._with_rules(source, preview, page), self._value("field")
        if action == "remove":
            return remove_field(ruled, name), f'Removed the field "{name}".', None
        if action == "change":
            ruled = change_field(ruled, name, new_name := self._value("new_name"), self._value("new_type"))
            return ruled, f'Changed the field "{new_name}".', new_name
        as_row = self._value("picks") == "list"
        ruled, added = await pick(ruled, page.body, self._value("part"), self._settings, as_row=as_row)
        return ruled, f'Added the field "{added}".' if added else "Took that list.", added

    async def _with_rules(self, source: Source, preview: Preview, page: WebPage) -> Ruled:
        first = preview.reports[0] if preview.reports else None
        feed = first.job.url if first and first.kind_name == "feed" else None
        # A page whose feed is read may have a list too, in which a value is then picked.
        has_a_list = page.kind == AUTO_START and bool((await self._matches(source, page)).rows)
        is_listed = has_a_list or (first and first.kind_name == "list")
        if page.kind == AUTO_START and feed and not has_a_list and self._value("picks") != "list":
            raise BadInput("the items come from this page's feed. Pick a value on an item's page.")
        if self._sample.url and not source.pages:
            raise BadInput('to pick a first value, leave "Page to try" empty.')
        return await with_rules(
            source, page.kind, preview.pages[0].body if is_listed else None, feed, self._settings
        )

    async def _view(self, source: Source, page: WebPage) -> View | None:
        kind = source.kind(page.kind) or Kind()
        if kind.unwrap:  # its rules read something else
            return None
        matches = await self._matches(source, page)
        rules = kind.fields or dict.fromkeys(matches.fields, Value())
        fields = [
            Field(
                name,
                str(rule) if kind.fields else "",
                None if name in STANDARD_FIELDS else type_of(name, rule),
            )
            for name, rule in rules.items()
        ]
        return View(page, source.encoding, matches, fields)

    async def _matches(self, source: Source, page: WebPage) -> Matches:
        with suppress(PageError):  # the preview, or the view itself, says why
            return await analyze(FindMatches(source, page.kind, page.body), self._settings)
        return Matches()

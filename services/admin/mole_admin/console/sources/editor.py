"""Adding and editing a source, beside a preview of what it would give."""

from msgspec import structs

from mole.database.engine import Connection
from mole.database.sources import find_source
from mole.errors import Conflict, MoleError
from mole.runtime.concurrency import in_own_thread
from mole_admin.console.markup import to
from mole_admin.console.page import Page
from mole_admin.console.sources.labels import rule_label, shown_values
from mole_admin.console.sources.picker import EditorState, Picker
from mole_admin.console.sources.preview import Sample
from mole_admin.console.sources.source_form import SourceForm
from mole_admin.sources.add import stored_name_for
from mole_admin.sources.edit import Saved, save_source
from mole_admin.web.base_handler import status_of

_NOTICES = {"created": "Added {}.", "updated": "Saved {}.", "unchanged": "Nothing about {} has changed."}


class _Editor(Page):
    section = "Sources"
    assets = ("sources.css", "editor.js")
    is_new: bool
    previews_at_once = False
    version = ""  # of the stored source that the form began with

    def save(self, connection: Connection, form: SourceForm) -> Saved:
        raise NotImplementedError

    async def post(self) -> None:
        # Unstripped, so that the lines keep their numbers and the first its indentation.
        rules = self.get_body_argument("rules", "", strip=False)
        form = SourceForm(*map(self.form_value, SourceForm._fields))._replace(rules=rules)
        sample = Sample(self.form_value("sample"), self.form_value("page"))
        self.version = self.form_value("version")
        if (action := self.form_value("action")) != "save":
            picker = Picker(self.settings["previewer"], self.storage.settings, sample, self.form_value)
            await self.show(await picker.act(form, action), sample)
            return
        try:
            source, saving, warnings = await self.storage.write(self.save, form)
        except MoleError as error:  # an outage too, which must not cost what was typed
            self.set_status(status_of(error))
            await self.show(EditorState(form), sample, str(error))
            return
        self.redirect_to(
            to("/source", name=source.name), "\n".join([_NOTICES[saving].format(source.name), *warnings])
        )

    async def show(self, state: EditorState, sample: Sample, problem: str = "") -> None:
        template = "sources/preview.html" if "X-Mole-Part" in self.request.headers else "sources/editor.html"
        values = state._asdict() | {"sample": sample, "problem": problem}
        values |= {"shown_values": shown_values, "rule_label": rule_label}
        # Showing a preview reads every item, which is too long for the loop.
        self.finish(await in_own_thread(lambda: self.render_string(template, **values)))

    @property
    def is_opened_from_the_console(self) -> bool:
        """Or another site's link could choose a request, which would carry the source's secrets."""
        is_ours = self.request.headers.get("Referer", "").split("/")[2:3] == [self.request.host]
        return is_ours and self.request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"


class Add(_Editor):
    is_new = True

    async def get(self) -> None:
        url = self.query_value("url")
        self.previews_at_once = bool(url) and self.is_opened_from_the_console
        await self.show(EditorState(SourceForm(url=url)), Sample())

    def save(self, connection: Connection, form: SourceForm) -> Saved:
        source = form.read()
        if source.name:
            return save_source(connection, source, "refuse")
        assert source.written_url is not None
        name = stored_name_for(connection, source.written_url)
        try:
            return save_source(connection, structs.replace(source, name=name), "refuse")
        except Conflict:
            raise Conflict(
                f"This URL is already subscribed as {name}. For a second source, give a name."
            ) from None


class Edit(_Editor):
    is_new = False

    async def get(self) -> None:
        stored = await self.storage.read(find_source, self.query_value("name"))
        form = SourceForm.of(stored.to_data())
        self.version = form.version
        self.previews_at_once = self.is_opened_from_the_console
        await self.show(EditorState(form), Sample(self.query_value("sample"), self.query_value("page")))

    def save(self, connection: Connection, form: SourceForm) -> Saved:
        source, began_with = form.read(), self.version
        stored = find_source(connection, form.name)
        self.version = SourceForm.of(stored.to_data()).version
        if self.version != began_with:
            raise Conflict(
                "The source was changed elsewhere since you opened it. Save again to overwrite that."
            )
        saved = save_source(connection, source, "replace")
        if stored.source and stored.source.pages != source.pages:
            saved.warnings.append(
                "Pages that are already stored keep what the old rules gave, until you press Refetch."
            )
        return saved

"""Writing entries in each kind of markup, so that crawled text stays text and mentions nobody."""

import html
import re
from urllib.parse import quote

from mole_notifier.messages.entries import Entry, Link

# Services read mentions in plain text too: @here, <!channel>, <users/all>, <at>Ann</at>. Some read links.
_OPENS_A_MENTION = re.compile(r"[@<](?=\S)|\](?=\()|\[(?=CQ:)")
REMOVED_OR_ADDED = re.compile(r"\[-(.+?)-\]|\{\+(.+?)\+\}")
_LOOKALIKES = str.maketrans("*`~_<>|\\", "∗ˋ∼ˍ‹›∣∖")


class Markup:
    """Plain text."""

    line_break, gap = "\n", "\n\n"

    def text(self, text: str) -> str:
        return _OPENS_A_MENTION.sub("\\g<0>\u200b", text)

    def url(self, url: str) -> str:
        """With nothing that ends a link or starts a mention."""
        scheme, _, rest = url.partition("://")
        host, slash, path = rest.partition("/")
        return f"{scheme}://{quote(host, safe=':[]')}{slash}{quote(path, safe='/?#&=%:;,+$')}"

    def link(self, link: Link) -> str:
        if not link.url:
            return self.text(link.text)
        return (
            self.url(link.url) if link.text == link.url else f"{self.text(link.text)}\n{self.url(link.url)}"
        )

    def bold(self, marked: str) -> str:
        return marked

    def heading(self, text: str) -> str:
        return f"== {self.text(text)} =="

    def details(self, text: str) -> str:
        return self.text(text)

    def line(self, text: str) -> str:
        return self.text(text)

    def below_title(self, entry: Entry) -> list[str]:
        details = [self.details(entry.details)] if entry.details else []
        return [*details, *(f"• {self.link(link)}" for link in entry.links), *map(self.line, entry.lines)]

    def entry(self, entry: Entry) -> str:
        return self.line_break.join([self.bold(self.link(entry.title)), *self.below_title(entry)])


class _Markdown(Markup):
    line_break = "  \n"

    def text(self, text: str) -> str:
        escaped = re.sub(r"[\\`*_~|\[\]<]|&(?=#?\w+;)|\A[#>+=-]", r"\\\g<0>", super().text(text))
        return re.sub(r"\A(\d+)([.)] )", r"\1\\\2", escaped)

    def link(self, link: Link) -> str:
        return f"[{self.text(link.text)}]({self.url(link.url)})" if link.url else self.text(link.text)

    def bold(self, marked: str) -> str:
        return f"**{marked}**"

    def heading(self, text: str) -> str:
        return f"**— {self.text(text)} —**"


class _WithoutEscapes(_Markdown):
    """Apprise turns Markdown into Slack's markup and its kin, where a backslash protects nothing."""

    line_break = "\n"

    def text(self, text: str) -> str:
        return super().text(re.sub(r"[*`~<|\\]|(?<![^\W_])_|_(?![^\W_])|\A>", self._lookalike, text))

    @staticmethod
    def _lookalike(found: re.Match[str]) -> str:
        return found[0].translate(_LOOKALIKES)


class _ChatHtml(Markup):
    line_break, gap = "<br>", "<br><br>"

    def text(self, text: str) -> str:
        return html.escape(super().text(text), quote=False)

    def link(self, link: Link) -> str:
        text = self.text(link.text)
        return f'<a href="{html.escape(self.url(link.url))}">{text}</a>' if link.url else text

    def bold(self, marked: str) -> str:
        return f"<b>{marked}</b>"

    def heading(self, text: str) -> str:
        return f"<b>— {self.text(text)} —</b>"

    def details(self, text: str) -> str:
        return f"<i>{self.text(text)}</i>"


class _Page(_ChatHtml):
    """For a reader in which nobody can be mentioned."""

    def text(self, text: str) -> str:
        return html.escape(text, quote=False)

    def url(self, url: str) -> str:
        return url

    def details(self, text: str) -> str:
        return f'<span style="color:#666;font-size:13px">{self.text(text)}</span>'

    def line(self, text: str) -> str:
        """A diff keeps its marks, for those who see no colour."""

        def coloured(found: re.Match[str]) -> str:
            return f'<span style="background:{"#fdd" if found[1] else "#dfd"}">{found[0]}</span>'

        return REMOVED_OR_ADDED.sub(coloured, self.text(text))


class _Mail(_Page):
    gap = "\n"

    def link(self, link: Link) -> str:
        """Apprise makes the plain part from this one, and drops a link's target. So the URL is shown."""
        if not link.url or link.text == link.url:
            return super().link(link)
        url = f'<span style="color:#888;font-size:12px;font-weight:normal">{self.text(link.url)}</span>'
        return f"{super().link(link)}<br>{url}"

    def heading(self, text: str) -> str:
        style = "font:bold 18px sans-serif;max-width:640px;border-bottom:1px solid #ddd;margin:8px 0 0"
        return f'<h2 style="{style}">{self.text(text)}</h2>'

    def entry(self, entry: Entry) -> str:
        style = "font:15px/1.45 sans-serif;max-width:640px;overflow-wrap:anywhere;margin:8px 0 0"
        return f'<p style="{style}">{super().entry(entry)}<br><br></p>'


TEXT, MARKDOWN, WITHOUT_ESCAPES = Markup(), _Markdown(), _WithoutEscapes()
CHAT_HTML, PAGE, MAIL = _ChatHtml(), _Page(), _Mail()

"""A note's Markdown as HTML. Raw HTML stays text, images are never loaded, and `[[links]]` lead to notes."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

RENDERED_CHARACTERS = 50_000
_WIKI_LINK = re.compile(r"\[\[([^\[\]\n|]{1,200})(?:\|([^\[\]\n]{1,200}))?\]\]")
_EXTERNAL = ("http://", "https://", "mailto:")
Linker = Callable[[str], tuple[str, bool]]


def render(text: str, link_to: Linker) -> Markup:
    """`link_to(name)` gives the address of a note, and whether it exists."""
    if len(text) > RENDERED_CHARACTERS:
        return Markup("<pre>{}</pre>").format(text)
    tokens = _parser().parse(text)
    _adapt(tokens, cache(link_to))
    return Markup(_parser().renderer.render(tokens, _parser().options, {}))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable("image")
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    return parser


def _wiki_link(state: StateInline, silent: bool) -> bool:
    if not (match := _WIKI_LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("link_open", "a", 1).meta = {"note": match[1].partition("#")[0]}
        state.push("text", "", 0).content = match[2] or match[1]
        state.push("link_close", "a", -1)
    state.pos = match.end()
    return True


def _adapt(tokens: Sequence[Token], link_to: Linker) -> None:
    for token in tokens:
        if token.type == "link_open":
            token.attrs = _link(token, link_to)
        elif token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 2)}"  # below the page's own headings
        elif style := token.attrs.pop("style", None):  # a column's alignment; the policy allows no inline style
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        _adapt(token.children or (), link_to)


def _link(token: Token, link_to: Linker) -> dict[str, Any]:
    target = str(token.attrs.get("href", ""))
    if target.lower().startswith(_EXTERNAL):
        return {"href": target, "title": target, "rel": "noopener noreferrer", "target": "_blank"}
    path = unquote(target).partition("#")[0]
    if name := token.meta.get("note") or (path.lower().endswith(".md") and path.rpartition("/")[2][:-3]):
        address, exists = link_to(name)
        return {"href": address, "class": "wiki" if exists else "wiki missing"}
    return {"title": path}

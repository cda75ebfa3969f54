"""The templates' environment. Everything is escaped, and hidden characters are shown, unless a filter says how."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mnemark.apps.web import text
from mnemark.core import clock
from mnemark.core.message import Message
from mnemark.core.version import VERSION
from mnemark.text.wording import short_id


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("mnemark.apps.web"),
        autoescape=True,
        auto_reload=False,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "name": text.visible_name,
        "exact": text.exact,
        "message": text.message,
        "clip": text.clipped,
        "highlight": text.highlighted,
        "path": lambda path: text.visible_name(text.short_path(path)),
        "local": clock.local,
        "day": clock.day,
        "short_id": short_id,
        "number": "{:,}".format,
        "tokens": lambda count: f"{count / 1000:,.0f}k" if count >= 1000 else str(count),
    }
    templates.globals |= {"version": VERSION, "differences": text.differences, "restored": Message.restored}
    return templates


def _shown(value: Any) -> Any:
    if isinstance(value, Markup):
        return Markup(text.visible(str(value)))
    return text.visible(value) if isinstance(value, str) else value

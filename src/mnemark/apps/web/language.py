"""The page's words. English is the message id; `locales/` has a gettext catalogue for each other language."""

import time
from dataclasses import dataclass
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from mnemark.core import clock
from mnemark.core.message import Message, fill


@dataclass(frozen=True)
class Language:
    code: str

    def __call__(self, message_id: str, /, **values: object) -> str:
        if isinstance(message_id, Message):
            return self(message_id.id, **message_id.values)
        # gettext keeps a catalogue's header under the empty id.
        return message_id and fill(_translations(self.code).gettext(message_id), values, self)

    def ngettext(self, one: str, many: str, n: int) -> str:
        return fill(_translations(self.code).ngettext(one, many, n), {"n": n})

    def if_ours(self, text: str) -> str:
        """Translate a message of mnemark's. Anyone else's text stays as it is, even if it spells a message id."""
        return self(text) if isinstance(text, Message) else text

    def age(self, stored: str) -> str:
        try:
            elapsed = time.time() - clock.seconds_of(stored)
        except (ValueError, OverflowError, OSError):
            return stored
        if elapsed >= 60 * clock.DAY:
            return clock.local(stored)[:10]
        if elapsed >= clock.DAY:
            return self.ngettext("{n} day ago", "{n} days ago", int(elapsed // clock.DAY))
        if elapsed >= 3600:
            return self(Message("{n} h ago", n=int(elapsed // 3600)))
        return self(Message("{n} min ago", n=int(elapsed // 60)) if elapsed >= 60 else Message("just now"))


@cache
def _translations(code: str) -> NullTranslations:
    """Compiled in memory, so that there is no .mo file to go stale."""
    if code == "en":
        return NullTranslations()
    compiled = BytesIO()
    with files("mnemark.apps.web").joinpath(f"locales/{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))

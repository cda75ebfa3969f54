"""Made-up secrets, put together at run time so that no file of the repository holds one.

In a template, «…» marks a secret, ⏎ is a line break, § a password, and ‹a32› 32 random characters of an alphabet below.
¦ is nothing: it breaks up what a scanner would take for a leak.
"""

import random
import re
import string

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALNUM,
    "b": _ALNUM + "+/",
    "u": _ALNUM + "-_",
    "h": "0123456789abcdef",
    "d": string.digits,
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
}
_TELLING_CHARACTERS = 5


def expand(template, seed=0):
    """The text, and the secrets in it."""
    chance = random.Random(f"{seed}{template}")
    text = template.replace("¦", "").replace("⏎", "\n").replace("§", "‹a5›‹d1›‹a6›")
    text = re.sub(r"‹(\w)(\d+)›", lambda m: "".join(chance.choices(_ALPHABETS[m[1]], k=int(m[2]))), text)
    return re.sub("[«»]", "", text), re.findall("«(.*?)»", text, re.DOTALL)


def is_gone(secrets, result):
    """Whether no telling piece of any secret is left."""
    result = re.sub(r"\[redacted:[\w-]+\]", "\0", result)
    starts = ((secret, at) for secret in secrets for at in range(max(1, len(secret) - _TELLING_CHARACTERS + 1)))
    return not any(secret[at : at + _TELLING_CHARACTERS] in result for secret, at in starts)

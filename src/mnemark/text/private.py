"""`<private>` spans: text that the user wants kept out of memory."""

import re

PRIVATE = "[private]"


def without_private(text: str) -> str:
    """Remove `<private>` spans. They nest, and one left open hides the rest, unless it is only named in backticks."""
    if "<" not in text or ("rivate" not in text and "RIVATE" not in text):
        return text
    pieces, depth, done = [], 0, 0
    tags = list(re.finditer(r"<(/?)private\s{0,8}>", text, re.IGNORECASE))
    is_ever_closed = any(tag[1] for tag in tags)
    for tag in tags:
        if not is_ever_closed and text[tag.start() - 1 : tag.end() + 1] == f"`{tag[0]}`":
            continue
        if not tag[1]:
            if not depth:
                pieces += [text[done : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth -= 1
            done = tag.end()
    return "".join(pieces) + ("" if depth else text[done:])

"""Shortening text to a number of bytes, with the cut marked."""


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def clip(text: str, most_bytes: int, *, keep_end: bool = False) -> str:
    """With `keep_end`, the cut is made in the middle."""
    data = text.encode(errors="replace")
    if len(data) <= most_bytes:
        return text
    tail = (most_bytes - 7) // 2 if keep_end else 0
    start, end = data[: max(0, most_bytes - 7 - tail)], data[len(data) - tail :]
    return start.decode(errors="ignore") + (" […] " if keep_end else "…") + end.decode(errors="ignore")


def one_line(text: str, most_bytes: int, *, keep_end: bool = False) -> str:
    return clip(" ".join(text.split()), most_bytes, keep_end=keep_end)

"""A cheap test of whether text may hold an error, which spares most prompts the work of looking one up."""

import re

_SIGNS = re.compile(
    r"err(?:or|[_!])|fatal|fail|exception|panic|not (?:found|defined|installed)|no (?:such|module|matches|rule)|cannot"
    r"|could not|unable|unknown|unrecogni|invalid|illegal|unexpected|unsupported|missing|refused|in use|rejected"
)


def may_hold_error(text: str) -> bool:
    return bool(_SIGNS.search(text.lower()))

"""Whether a command that worked is one that failed, with only a variable, a flag or a path changed."""

import re
from dataclasses import dataclass, field

from mnemark.core.patterns import lazy_pattern
from mnemark.text.shell import Command

# What switches a safeguard off, runs fewer checks, rewrites what is checked, or only changes what is printed.
_NO_REMEDY = lazy_pattern(
    r"(?i)force|verify|skip|ignore|exclude|deselect|disable|allow|bypass|insecure|unsafe|danger|unauthori[sz]ed|trust"
    r"|ssl|tls|strict|sudo|doas|admin|root|privileged|sandbox|break-system|legacy-peer|husky|lefthook|hook|overwrite"
    r"|accept|approve|yes|confirm|^-*no[-_]|_no_|pass-?with|max-?(?:warn|fail)|threshold|cov|retr(?:y|ies)|rerun"
    r"|filter|grep|only|match|pattern|select|short|^-+(?:run|lf|last-failed|tests?|lib|package|project|rule)\b|^-Dtest"
    r"|fix|write|update|snapshot|golden|dry|help|version$|list|debug|verbose|trace|log|quiet|silent|color|report|^--tb"
)
_BYPASSING_WORD = lazy_pattern(
    r"(?i)(?:sudo|doas|su)$|--(?:force|no-(?:verify|check|gpg|sandbox|strict|frozen|hooks)|insecure|break-system|admin"
    r"|legacy-peer|ignore-|skip-|allow-|unsafe|danger|trusted-host|privileged|disable-)"
    r"|\w*(?:SKIP|NO_VERIFY|UNAUTHORIZED|INSECURE|BREAK_SYSTEM|HUSKY|LEFTHOOK|VERIFY|ALLOW_|DISABLE_)\w*="
    r"|\S*(?:hookspath|sslverify|strict-ssl|gpgsign|safe\.directory|stricthostkey|\.git/hooks|\.git/\S*\.lock)"
)
_BYPASSING_COMMAND = lazy_pattern(
    r"git (?:.* )?(?:commit (?:.* )?-[a-z]{0,3}n|(?:push|add|checkout|clean|tag|rm) (?:.* )?(?:-[a-z]{0,3}f|\+)"
    r"|(?:branch|tag) (?:.* )?-[dD]|reset (?:.* )?--hard)|curl (?:.* )?-[a-zA-Z]{0,5}k|chmod (?:.* )?(?:0?777|a\+rwx)"
    r"|(?:npm|pnpm|yarn) (?:.* )?-f |setenforce |xattr |spctl |pre-commit uninstall"
)
# What these do depends on the moment, so a form that worked once teaches nothing.
_ONE_OFF = frozenset("git rm rmdir mv cp ln mkdir touch chmod chown kill pkill killall".split())


@dataclass
class Attempt:
    """A command, taken apart so that another go at it can be compared."""

    action: list[str] = field(default_factory=list)  # the program and its arguments
    variables: list[str] = field(default_factory=list)
    wrappers: list[str] = field(default_factory=list)
    folder: str = ""

    @classmethod
    def of(cls, command: Command, line: list[Command]) -> "Attempt":
        before = line[: line.index(command)]
        exported = [word for each in before if each.program == "export" for word in each.arguments]
        sourced = [" ".join(each.words) for each in before if each.program in ("source", ".")]
        folders = [" ".join(each.arguments) for each in before if each.program == "cd"]
        variables = [*exported, *(f"{name}={value}" for name, value in command.variables.items())]
        return cls(command.words, variables, sourced + command.wrappers, folders[-1] if folders else "")


def remedy(failed: Attempt, worked: Attempt, error: str) -> list[str]:
    """What `worked` has that `failed` lacked. Empty unless it is the same action and the change is a fair one."""
    flags = _added_flags(failed.action, worked.action, error)
    if flags is None or worked.action[0] in _ONE_OFF:
        return []
    variables = [variable for variable in worked.variables if variable not in failed.variables]
    wrappers = [word for word in worked.wrappers if word not in failed.wrappers]
    names = [word.partition("=")[0] for word in variables + flags] + [word for word in wrappers if "/" not in word]
    options = [value for variable in variables if (value := variable.partition("=")[2]).startswith("-")]
    if any(map(_NO_REMEDY.search, names + options)) or not all(option.startswith("--") for option in options):
        return []
    if failed.folder != worked.folder:
        return []  # the shell keeps its folder between calls, so the record does not show where the first one ran
    return variables + flags + ([] if "timeout" in wrappers else wrappers)


def is_bypass(commands: list[Command]) -> bool:
    """Whether a line switches off a safeguard, even if the line that failed did too."""
    for command in commands:
        settings = [f"{name}={value}" for name, value in command.variables.items()]
        words = (*settings, *command.wrappers, *command.words)
        if any(_BYPASSING_WORD.match(word[:100]) for word in words):
            return True
        if _BYPASSING_COMMAND.match(" ".join(word[:100] for word in command.words[:20] if " " not in word) + " "):
            return True
    return False


def _added_flags(failed: list[str], worked: list[str], error: str) -> list[str] | None:
    """The flags added and the paths corrected. None if anything else differs."""
    flags, waiting, at = [], failed[::-1], 0
    while at < len(worked):
        word, at = worked[at], at + 1
        if waiting and word == waiting[-1]:
            waiting.pop()
            continue
        if (
            waiting
            and "/" in word
            and word.rpartition("/")[2] == waiting[-1].rpartition("/")[2]
            and waiting[-1] in error
        ):
            waiting.pop()  # the same file, in another place
            flags.append(word)
            continue
        # A flag of one letter means something else to each program, and often narrows or forces.
        if not re.match(r"--?[a-zA-Z][\w-]{2}", word):
            return None
        if at < len(worked) and not worked[at].startswith("-") and [worked[at]] != waiting[-1:]:
            word, at = f"{word} {worked[at]}", at + 1
        flags.append(word)
    return None if waiting else flags

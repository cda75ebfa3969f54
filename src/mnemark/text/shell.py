"""The simple commands in a shell command line, and what the line's exit status says of each."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

from mnemark.core.patterns import lazy_pattern

if TYPE_CHECKING:  # loaded only when needed
    from tree_sitter import Language, Node


_LONGEST_BYTES = 12_000
_DEEPEST = 12
_MOST_HERE_DOCUMENTS = 24  # the grammar keeps the open ones in a buffer of fixed size
_MOST_WRAPPERS = 8
# The grammar's scanner hands characters to C's tables for ASCII, and no other character is syntax.
_AS_ASCII = bytes(byte if 0 < byte < 128 else ord("x") for byte in range(256))

# The grammar binds `a && b 2>&1 | c` as `(a && b) | c`, so these are flattened and bound again here.
_FLATTENED = frozenset(("list", "pipeline", "redirected_statement", "heredoc_redirect", "negated_command"))
_OPERATORS = frozenset((";", "&", "&&", "||", "|", "|&", "!"))
_GROUPS = frozenset(("subshell", "compound_statement"))
_SCRIPTS = _GROUPS | {"command_substitution", "process_substitution", "do_group"}
_NOT_RUN = frozenset(("comment", "heredoc_start", "heredoc_body", "heredoc_end"))
_SHELLS = frozenset(("sh", "bash", "zsh", "dash"))
_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")

# Programs that run the rest of their words and exit as that does, each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("time", "nohup", "exec", "bunx", "pnpx", "xvfb-run", "caffeinate", "corepack", "stdbuf"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm dlx", "yarn dlx", "bun x"), ""),
    **dict.fromkeys(("cross-env", "xcrun", "fvm", "rtk"), ""),
    **dict.fromkeys(("timeout", "gtimeout"), "-k -s"),
    **dict.fromkeys(("npx", "npm exec"), "-p --package -w --workspace"),
    **dict.fromkeys(("uv run", "uvx"), "--with --from --python -p --extra --group --project --directory --package"),
    "sudo": "-u -g",
    "env": "-u -C",
    "nice": "-n",
    "xargs": "-n -I -P -L -d",
    "conda run": "-n -p",
    "coverage run": "--source --rcfile",
    **dict.fromkeys(("docker exec", "docker compose exec", "docker compose run"), "-e -u -w -v --env --user"),
}
_UP_TO_DASHES = frozenset(("doppler", "dotenv", "dotenvx", "op", "infisical", "aws-vault", "mise", "asdf"))
_PYTHON = lazy_pattern(r"python[\d.]*|py")
_RISKY = (
    *("git push", "git reset --hard", "git clean", "git rebase", "gh pr merge", "gh release create"),
    *("rm -rf", "rm -fr", "dropdb", "docker push", "helm upgrade", "helm uninstall"),
    *("terraform apply", "terraform destroy", "kubectl apply", "kubectl delete"),
    *("npm publish", "pnpm publish", "cargo publish", "uv publish", "twine upload"),
)
_RISKY_PROGRAMS = frozenset(risky.split()[0] for risky in _RISKY)


@dataclass(eq=False)
class Command:
    """One simple command. Its words are unquoted but not expanded."""

    program: str  # without its folder
    arguments: list[str]
    variables: dict[str, str]
    wrappers: list[str]  # the words before the program, and the program's path if it was given one
    text: str = ""  # as written
    position: int = 0  # in its pipeline
    piped_to: list["Command"] = field(default_factory=list)
    is_background: bool = False
    is_proved_by_zero: bool = False  # if the line exits 0, this ran and succeeded
    can_fail_line: bool = False  # if the line exits otherwise, that may be this command's status

    @property
    def words(self) -> list[str]:
        return [self.program, *self.arguments]

    @property
    def is_status_hidden(self) -> bool:
        return not self.is_proved_by_zero


def parse(line: str) -> list[Command]:
    """The commands in the order written. No status is trusted in a line that is too long or does not parse."""
    return _Line(line).commands(_Place(), depth=0)


def is_risky(command: str) -> bool:
    """Whether the line publishes or destroys something."""
    if not any(program in command for program in _RISKY_PROGRAMS):
        return False
    run = (" ".join(found.words) + " " for found in parse(command) if "--dry-run" not in found.arguments)
    return any(words.startswith(f"{risky} ") for words in run for risky in _RISKY)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


@dataclass(frozen=True)
class _Place:
    """How the status of a part of the line reaches the line's own."""

    is_proved_by_zero: bool = True
    can_fail_line: bool = True
    is_background: bool = False
    pipefail: bool = False
    errexit: bool = False


@dataclass
class _Part:
    """A command or a compound, with the operator that follows it."""

    node: "Node"
    is_negated: bool
    operator: str = ";"
    late_words: list["Node"] = field(default_factory=list)  # arguments written after a redirection


class _Line:
    def __init__(self, line: str) -> None:
        whole = line[: _LONGEST_BYTES + 1].encode(errors="replace")
        self.source = b"<<".join(whole[:_LONGEST_BYTES].split(b"<<")[: _MOST_HERE_DOCUMENTS + 1])
        self.is_cut = len(self.source) < len(whole)

    def commands(self, place: _Place, depth: int) -> list[Command]:
        from tree_sitter import Parser

        root = Parser(_bash()).parse(self.source.translate(_AS_ASCII)).root_node
        if self.is_cut or root.has_error:
            place = replace(place, is_proved_by_zero=False, can_fail_line=False)
        return self._script(root.children, place, depth)

    def _script(self, nodes: list["Node"], place: _Place, depth: int) -> list[Command]:
        found: list[Command] = []
        statements = list(_split(_parts(nodes), (";", "&"))) if depth < _DEEPEST else []
        for statement in statements:
            pipelines = list(_split(statement, ("&&", "||")))
            is_background = place.is_background or statement[-1].operator == "&"
            last_or = max((at for at, parts in enumerate(pipelines) if parts[-1].operator == "||"), default=-2)
            for at, pipeline in enumerate(pipelines):
                ends_line = statement is statements[-1] or (place.errexit and at == len(pipelines) - 1)
                counts = ends_line and not is_background and not pipeline[0].is_negated
                here = _Place(
                    place.is_proved_by_zero and counts and at > last_or + 1,
                    place.can_fail_line and counts and at > last_or,
                    is_background,
                    place.pipefail,
                    place.errexit,
                )
                commands = self._pipeline(pipeline, here, depth)
                if commands and commands[0].program == "set":
                    place = _with_options(place, commands[0].arguments)
                found += commands
        return found

    def _pipeline(self, parts: list[_Part], place: _Place, depth: int) -> list[Command]:
        later: list[Command] = []
        for position, part in reversed(list(enumerate(parts))):
            is_heard = place.pipefail or part is parts[-1]
            commands = self._part(part, place if is_heard else _hidden(place), depth)
            for command in commands:
                command.position += position
                command.piped_to += later[:_DEEPEST]
            later = commands + later
        return later

    def _part(self, part: _Part, place: _Place, depth: int) -> list[Command]:
        node = part.node
        if node.type in _GROUPS:
            return self._script(node.children, place, depth + 1)
        if node.type not in ("command", "declaration_command", "test_command", "unset_command"):
            return self._within(node, place, depth)
        pieces = [child for child in node.children if not child.type.endswith("_redirect")] + part.late_words
        command = _unwrapped([self._word(piece) for piece in pieces], place)
        if command.program in _SHELLS and (script := _script_argument(command.arguments)):
            inner = _Line(script).commands(_with_options(place, command.arguments[:-1]), depth + 1)
            for each in inner:
                each.variables, each.wrappers = command.variables | each.variables, command.wrappers + each.wrappers
            return inner
        text = self.source[node.start_byte : node.end_byte]
        command.text = text.decode(errors="replace")
        substitutes = b"$(" in text or b"`" in text or b"<(" in text
        return [*(self._within(node, place, depth) if substitutes else ()), command]

    def _within(self, node: "Node", place: _Place, depth: int) -> list[Command]:
        """The commands of a loop, a condition or a substitution, which may not run and whose status is lost."""
        found: list[Command] = []
        waiting = node.children[::-1]
        while waiting:
            child = waiting.pop()
            if child.type in _SCRIPTS or child.type in _FLATTENED or child.type == "command":
                found += self._script(
                    [child] if child.type not in _SCRIPTS else child.children, _hidden(place), depth + 1
                )
            else:
                waiting += child.children[::-1]
        return found

    def _word(self, node: "Node") -> str:
        text = self.source[node.start_byte : node.end_byte].decode(errors="replace")
        if node.type in ("string", "raw_string"):
            return text[1:-1]
        if '"' not in text and "'" not in text and "\\" not in text:
            return text
        try:
            return " ".join(shlex.split(text))
        except ValueError:
            return text


def _parts(nodes: list["Node"]) -> list[_Part]:
    parts: list[_Part] = []
    waiting, is_negated = nodes[::-1], False
    while waiting:
        node = waiting.pop()
        kind = node.type
        if kind in _FLATTENED:
            waiting += node.children[::-1]
        elif kind == "!":
            is_negated = True
        elif kind in _OPERATORS and parts:
            parts[-1].operator = kind
        elif kind.endswith("_redirect"):
            if parts:
                parts[-1].late_words += node.children_by_field_name("destination")[1:]
        elif node.is_named and kind not in _NOT_RUN:
            parts.append(_Part(node, is_negated))
            is_negated = False
    return parts


def _split(parts: list[_Part], operators: tuple[str, ...]) -> Iterator[list[_Part]]:
    start = 0
    for end, part in enumerate(parts, 1):
        if part.operator in operators or end == len(parts):
            yield parts[start:end]
            start = end


def _hidden(place: _Place) -> _Place:
    return _Place(False, False, place.is_background)


def _with_options(place: _Place, words: list[str]) -> _Place:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word[:1] in ("-", "+") and word[1:].isalpha():
            if "e" in word or following == "errexit":
                place = replace(place, errexit=word[0] == "-")
            if following == "pipefail":
                place = replace(place, pipefail=word[0] == "-")
    return place


def _script_argument(arguments: list[str]) -> str:
    is_given = len(arguments) > 1 and re.fullmatch(r"-[a-z]{0,4}c", arguments[-2])
    return arguments[-1] if is_given else ""


def _unwrapped(words: list[str], place: _Place) -> Command:
    variables: dict[str, str] = {}
    wrappers: list[str] = []
    for _ in range(_MOST_WRAPPERS):
        while words and _ASSIGNMENT.match(words[0]):
            name, _, variables[name] = words.pop(0).partition("=")
        if not 0 < (length := _wrapper_length(words)) < len(words):
            break
        wrappers, words = wrappers + words[:length], words[length:]
    path, *arguments = words or [""]
    program = path.rpartition("/")[2]
    if program != path:
        wrappers.append(path)
    while program == "git" and len(arguments) > 1 and arguments[0].startswith("-"):
        length = 2 if arguments[0] in ("-C", "-c") else 1
        wrappers, arguments = wrappers + arguments[:length], arguments[length:]
    return Command(
        program,
        arguments,
        variables,
        wrappers,
        is_background=place.is_background,
        is_proved_by_zero=place.is_proved_by_zero,
        can_fail_line=place.can_fail_line,
    )


def _wrapper_length(words: list[str]) -> int:
    """How many of the first words only say how to run the rest."""
    first = words[0].rpartition("/")[2] if words else ""
    if words[1:2] == ["-m"] and _PYTHON.fullmatch(first):
        return 2
    if first in _UP_TO_DASHES and "--" in words and (first != "mise" or words[1] in ("exec", "x")):
        return words.index("--") + 1
    if first in ("pnpm", "yarn") and "exec" in words[:5]:
        return words.index("exec") + 1
    for length in (1, 2, 3):
        name = " ".join((first, *words[1:length]))
        if name in _WRAPPERS:
            while length < len(words) and words[length].startswith("-"):
                length += 2 if words[length] in _WRAPPERS[name].split() else 1
            return length + name.startswith(("timeout", "gtimeout", "docker"))  # a duration, or a container
    return 0

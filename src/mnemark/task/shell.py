"""Telling what kind of thing a shell command does, from the programs that it really runs."""

from __future__ import annotations

import re

_TOKEN = r"""#[^\n]*+|(?>(?:'[^']*+'|"(?>(?:[^"\\]|\\.)*)"|\\.|[^\s;&|()'"\\]|(?<=[<>])&)+)|[;&|\n()]++"""
_WRAPPERS = frozenset(("sudo", "time", "env", "nohup", "npx", "bunx", "uvx", "exec", "xargs", "timeout", "do", "then"))
_RUNNERS = frozenset(
    ("uv run", "poetry run", "pipenv run", "bundle exec", "pnpm exec", "pnpm dlx", "python -m", "python3 -m")
)
_LOOKS = frozenset(
    """cd ls cat head tail grep rg egrep find fd which type test [ diff cmp wc sort uniq echo printf pwd tree file
    stat less awk cut tr nl jq sleep true export source . command pgrep lsof""".split()
)
_GIT_LOOKS = frozenset(("status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse", "check-ignore"))
_TESTS = frozenset(("pytest", "jest", "vitest", "rspec", "phpunit", "tox", "nox", "ctest", "mocha", "unittest", "bats"))
_ACTIONS = frozenset(("cp", "mv", "rm", "rsync", "scp", "ln", "chmod", "pg_dump", "createdb", "dropdb", "tar"))
_ACTION_WORDS = frozenset(
    """push tag merge rebase checkout switch stash revert reset cherry-pick install add remove uninstall migrate
    upgrade deploy publish apply create delete mv rm""".split()
)
_RISKY = (
    *(
        "git push",
        "git reset --hard",
        "git clean",
        "git rebase",
        "gh pr merge",
        "gh release create",
        "rm -rf",
        "rm -fr",
    ),
    *("terraform apply", "terraform destroy", "kubectl apply", "kubectl delete", "helm upgrade", "helm uninstall"),
    *("npm publish", "pnpm publish", "cargo publish", "uv publish", "twine upload", "docker push", "dropdb"),
)


def programs(command: str) -> list[list[str]]:
    """Each simple command's words, without variables and wrappers. Quotes, comments and here-documents stay data."""
    command = command[:4000].replace("\\\n", " ")
    command = command.replace("<<<", "< ")  # a here-string has no body
    if "<<" in command:
        before, _, after = command.partition("<<")
        line, _, body = after.partition("\n")
        marker = next(iter(line.strip("-~ ").split()), "").strip("'\"")
        command = f"{before} {line}\n{body.partition(chr(10) + marker + chr(10))[2]}"
    found: list[list[str]] = [[]]
    for token in re.findall(_TOKEN, command):
        current = found[-1]
        if token[0] in ";&|\n()":
            found.append([])
        elif token[0] == "#":
            continue
        elif current or not (token in _WRAPPERS or "=" in token or token[0] in "-0123456789"):
            current.append(token if current else token.rpartition("/")[2])
            if " ".join(current) in _RUNNERS:
                current.clear()
    return [_without_git_options(words) for words in found if words]


def only_looks(run: list[list[str]]) -> bool:
    """Such commands change nothing, and their failure only means that nothing was found."""
    return all(
        words[0] in _LOOKS
        or words[:2] == ["sed", "-n"]
        or (words[0] == "git" and not _GIT_LOOKS.isdisjoint(words[1:2]))
        for words in run
    )


def is_test(run: list[list[str]]) -> bool:
    return any(
        not _TESTS.isdisjoint(words[:3]) or any(w == "test" or w.startswith("test:") for w in words[1:3])
        for words in run
        if words[0] not in _LOOKS and words[0] not in _ACTIONS and _ACTION_WORDS.isdisjoint(words[1:2])
    )


def is_commit(run: list[list[str]]) -> bool:
    return any(words[:2] == ["git", "commit"] for words in run)


def is_action(run: list[list[str]]) -> bool:
    """Something done that no edit shows, and that should not be done twice."""
    return any(
        words[0] in _ACTIONS
        or (words[0] not in _LOOKS and words[:2] != ["git", "add"] and not _ACTION_WORDS.isdisjoint(words[1:3]))
        for words in run
    )


def is_risky(command: str) -> bool:
    run = (words for words in programs(command) if "--dry-run" not in words)
    return any(f"{' '.join(words)} ".startswith(f"{risky} ") for words in run for risky in _RISKY)


def _without_git_options(words: list[str]) -> list[str]:
    while words[0] == "git" and len(words) > 2 and words[1].startswith("-"):
        del words[1 : 3 if words[1] in ("-C", "-c") else 2]
    return words

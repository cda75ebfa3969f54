"""Our MCP server in a YAML file, edited as text so that the rest keeps its layout and comments."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mnemark.hosts.settings.edits import SERVER, Settings, unparseable


@dataclass(frozen=True)
class YamlServer:
    """`entry` under the top-level `key`. Each result is parsed again, and refused if anything else would differ."""

    path: Path
    key: str
    entry: Settings
    summary: str = "add the mnemark MCP server"

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        memo.setdefault("created", text is None)
        settings, servers = self._parsed(text := text or "")
        present = servers.get(SERVER)
        entry = {**present, **self.entry} if isinstance(present, dict) else self.entry
        if present == entry:
            return text
        text = self._without(text) if SERVER in servers else text
        result = self._with(text, f"{SERVER}: {json.dumps(entry, ensure_ascii=False, default=str)}", memo)
        return self._checked(result, settings, {**servers, SERVER: entry})

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        if SERVER not in text:
            return text
        settings, servers = self._parsed(text)
        if SERVER not in servers:
            return text
        result = self._without(text)
        others = {name: server for name, server in servers.items() if name != SERVER}
        if not others and memo.get("added_key"):
            result = f"\n{result}".replace(f"\n{self.key}:\n", "\n", 1)[1:]
        if memo.get("unterminated") and result.endswith("\n") and len(result) == memo["unterminated"] + 1:
            result = result[:-1]
        return None if memo.get("created") and not result.strip() else self._checked(result, settings, others)

    def _parsed(self, text: str) -> tuple[Settings, Settings]:
        """The other settings, and the servers."""
        try:
            settings = yaml.safe_load(text) or {}
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise unparseable(self.path, " ".join(str(error).split())) from None
        if not isinstance(settings, dict) or not isinstance(servers := settings.pop(self.key, None) or {}, dict):
            raise unparseable(self.path, f"it, or its {self.key}, is not a mapping")
        return settings, servers

    def _checked(self, text: str, settings: Settings, servers: Settings) -> str:
        if self._parsed(text) != (settings, servers):
            raise unparseable(self.path, f"its {self.key} is written in a way that mnemark cannot edit safely")
        return text

    def _with(self, text: str, member: str, memo: dict[str, Any]) -> str:
        if text and not text.endswith("\n"):
            memo["unterminated"], text = len(text), text + "\n"
        if not (found := _member(yaml.compose(text, yaml.SafeLoader), self.key)):
            memo["added_key"] = True
            return f"{text}{self.key}:\n  {member}\n"
        key, servers = found
        is_mapping = isinstance(servers, yaml.MappingNode)
        if is_mapping and servers.flow_style:
            start = text.index("{", servers.start_mark.index) + 1
            return text[:start] + member + (", " if servers.value else "") + text[start:]
        if not is_mapping and servers.value:  # a spelled-out null
            text = text[: servers.start_mark.index].rstrip(" ") + text[servers.end_mark.index :]
        indent = servers.value[0][0].start_mark.column if is_mapping else key.start_mark.column + 2
        start = text.index("\n", key.end_mark.index) + 1
        return f"{text[:start]}{' ' * indent}{member}\n{text[start:]}"

    def _without(self, text: str) -> str:
        servers = _member(yaml.compose(text, yaml.SafeLoader), self.key)
        if not servers or not (found := _member(servers[1], SERVER)):
            return text  # it comes from a merge key; the check refuses that
        key, last = found
        # A block's own end lies past any comments that follow it.
        while isinstance(last, yaml.CollectionNode) and not last.flow_style:
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        start, end = key.start_mark.index, last.end_mark.index
        if servers[1].flow_style:
            rest = text[end:].lstrip(" ")
            return text[:start] + (rest[1:].removeprefix(" ") if rest.startswith(",") else text[end:])
        return text[: start - key.start_mark.column] + text[end - 1 :].partition("\n")[2]


def _member(mapping: Any, name: str) -> tuple[Any, Any] | None:
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else ()
    return next(((key, value) for key, value in pairs if key.value == name), None)

"""The part of `Transcripts` that is the same for every host that writes JSON lines."""

from __future__ import annotations

from mnemark.journal import ingest as reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mnemark.journal.ingest import Ingested, ReaderType
    from mnemark.workspace import Workspace


class JsonLines:
    def __init__(self, host: str, reader_type: ReaderType) -> None:
        self._host = host
        self._reader_type = reader_type

    def facts_of(self, path: str) -> dict[str, Any]:
        with reading.open_transcript(path) as file:
            return reading.read_facts(file, self._reader_type)

    def ingest(
        self,
        workspace: Workspace,
        path: str,
        *,
        session: str = "",
        deadline: float | None = None,
        skip_existing: bool = False,
    ) -> Ingested:
        return reading.ingest(
            workspace,
            path,
            self._host,
            self._reader_type,
            session=session,
            deadline=deadline,
            skip_existing=skip_existing,
        )

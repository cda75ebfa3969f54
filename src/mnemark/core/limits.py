"""Every stated limit on input and output."""

CONTEXT_BYTES = 9_500  # Claude Code and Codex both cut a hook's output at 10,000
TOOL_RESULT_BYTES = 30_000  # Codex cuts a tool result at about 40,000
NOTE_BYTES = 1_000_000
FRONTMATTER_BYTES = 64_000
NESTING = 32
QUERY_CHARACTERS = 20_000
RESULTS = 200
TRANSCRIPT_LINE_BYTES = 64_000_000
PAYLOAD_BYTES = 64_000_000
REQUEST_BYTES = 8_000_000  # to the MCP server; room for the largest note, however it is escaped
SETTINGS_BYTES = 64_000_000
UPDATE_CHARACTERS = 100_000  # one checkpoint or task update
INDEX_LINES = 200
INDEX_BYTES = 25_000

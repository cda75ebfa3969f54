"""The MCP server and its tools."""

CORE_TOOLS = (
    *("memory_save", "memory_search", "memory_get", "memory_forget", "memory_source"),
    *("task_update", "ctx_notes", "ctx_history", "get_context_remaining"),
)
UPKEEP_TOOLS = ("memory_health", "memory_scan", "memory_confirm", "memory_promote", "memory_snapshot")

"""The names of our tools, which hosts are told to allow and whose calls are not recorded."""

CORE_TOOLS = (
    *("memory_save", "memory_search", "memory_get", "memory_forget", "memory_source"),
    *("task_update", "ctx_notes", "ctx_history", "get_context_remaining"),
)
UPKEEP_TOOLS = ("memory_health", "memory_scan", "memory_confirm", "memory_promote", "memory_snapshot", "memory_learn")

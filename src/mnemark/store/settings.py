"""Every key of config.toml: its default, its allowed values and what it does."""

from __future__ import annotations

from typing import Any

# key: (default, allowed words or numeric range, meaning)
SETTINGS: dict[str, tuple[Any, tuple[Any, ...], str]] = {
    "language": ("en", ("en", "zh"), "Language of the protocol, the index's labels and the page."),
    "projects.exclude": ([], (), "Folders, with their children, that are neither captured nor served."),
    "projects.allow": ([], (), "If not empty, the only folders that are captured and served."),
    "journal.keep_days": (0, (0, 36_500), "Drop sessions idle for this many days. 0 keeps everything."),
    "brief.budget": (6000, (500, 9500), "Bytes of notes given at the start of a session."),
    "brief.overflow": ("relax", ("relax", "strict"), "`relax` lets notes shown in full pass the budget."),
    "brief.notices": (True, (), "Show the user one line about what was loaded or handed over."),
    "recall.limit": (3, (0, 3), "Most notes recalled for one prompt. 0 turns recall off."),
    "recall.on_edit": (True, (), "Before an edit, show the notes that cite the file."),
    "handoff.budget": (4400, (1000, 9000), "Bytes of the handoff after a compaction."),
    "task.ask_summariser": (True, (), "Ask the host's summariser to quote the rules in force."),
    "task.gate_manual_compaction": (False, (), "Hold a manual /compact once if the checkpoint is stale."),
    "task.nudges": (True, (), "Remind the agent of its plan, and to checkpoint before a compaction."),
    "task.compaction_tokens": (0, (0, 100_000_000), "Where the host compacts. 0 works it out."),
    "task.mask_companies": (False, (), "Also mask company names in exports and derived lines."),
    "search.semantic": (False, (), "Search by meaning too. Needs the `semantic` extra."),
    "search.model": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        (),
        "The embedding model: a Hugging Face name or a local folder.",
    ),
    "notes.preset": ("coding", ("coding", "office", "research", "writing"), "Which note types exist."),
    "notes.attach_claude_memory": (True, (), "Read Claude Code's own memory for the project."),
    "upkeep.tools": (True, (), "Offer agents the upkeep tools."),
    "upkeep.guard": (True, (), "Refuse an edit that grows an agent's own index past its cap."),
    "upkeep.guard_paths": ([], (), "More index files for the guard to watch."),
    "llm.provider": ("none", ("none", "anthropic", "openai"), "The optional model's API."),
    "llm.model": ("", (), "The optional model's name."),
    "llm.base_url": ("", (), "The endpoint, if not the provider's own; Ollama's, for example."),
    "llm.key_variable": ("MNEMARK_LLM_KEY", (), "The environment variable that holds the key."),
    "llm.daily_tokens": (200_000, (0, 1_000_000_000), "Most tokens spent in a day."),
    "llm.answer_tokens": (4096, (256, 128_000), "Most tokens in one answer, the model's reasoning included."),
    "llm.deadline_seconds": (120, (1, 3600), "Longest that one run may take."),
    "modes.companion": (False, (), "Add the companion types and their rules."),
    "modes.audience": ("private", ("private", "social"), "`social` gives memory only to the owner's chats."),
    "dsh.rollover": (True, (), "In DeepSeek Harness, use the handoff as the compaction summary."),
    "sync.tasks": (False, (), "Sync open tasks as well as notes."),
}

# How the keys begin that an agent may not change: they decide what is captured, who gets it and what is guarded.
USER_ONLY = ("projects.", "modes.", "llm.", "upkeep.guard")

# The keys of a [types.NAME] table, which adds a type or changes one.
TYPE_SETTINGS: dict[str, tuple[Any, tuple[Any, ...], str]] = {
    "inject": ("line", ("full", "line", "name", "never"), "How the brief shows a note of this type."),
    "stale_days": (0, (0, 36_500), "Label a note as stale after this many days. 0 never does."),
    "label": ("", (), "The type's heading in the index."),
    "description": ("", (), "When to save a note of this type; told to the agent."),
}

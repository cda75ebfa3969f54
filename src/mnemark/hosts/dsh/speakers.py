"""Who wrote a message, judged by the `source` that dsh or a chat bridge put on it."""

OWNER = "owner"  # the owner, where nobody else can read the reply
OWNER_IN_GROUP = "owner in a group"
UNVERIFIED = "unverified"  # a prompt from a terminal or a program, which may be passing on anyone's words
OTHER = "other"
NOBODY = "nobody"  # dsh's own context, or a plugin's notice

# A kind that is not listed counts as someone else's, so a newer dsh can cost a conversation its memory but not leak it.
_DSH_ITSELF = frozenset(
    (
        *("runtime-context", "time-context", "working-directory", "agent-instructions", "model-selection"),
        *("compact-checkpoint", "subagent-settled", "agent-message", "team-message", "goal", "tool-goal", "tool-jobs"),
        *("skill-catalog", "skill-invocation", "plan-mode", "ptc-mode", "tool-registry", "repeat-tool-reminder"),
        *("user-approval", "user-question-reply", "schedule", "session-reference", "cordis-host-runner"),
    )
)
_PROMPTS = frozenset(("schedule", "goal", "subagent-settled", "agent-message", "team-message", "tool-jobs"))


def speaker_of(source: object) -> str:
    if not isinstance(source, dict) or "principal" in source:  # dsh names every caller but the owner
        return OTHER
    if "speaker" in source:
        speaker = source["speaker"] if isinstance(source["speaker"], dict) else {}
        if speaker.get("role") == "owner":
            return OWNER if speaker.get("chat", "private") == "private" else OWNER_IN_GROUP
        return NOBODY if speaker.get("role") == "none" else OTHER
    if source.get("kind") == "user":
        return OWNER if source.get("clientTimeZone") else UNVERIFIED  # only dsh's own window sends a time zone
    return NOBODY if str(source.get("kind")) in _DSH_ITSELF else OTHER


def starts_turn(source: dict[str, object]) -> bool:
    """Whether dsh itself wakes an idle agent with this kind of message."""
    return speaker_of(source) == NOBODY and str(source.get("kind")) in _PROMPTS


def is_users_words(source: object) -> bool:
    return speaker_of(source) in (OWNER, OWNER_IN_GROUP, UNVERIFIED)

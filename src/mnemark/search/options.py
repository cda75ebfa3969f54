"""The `search.*` settings, which MNEMARK_SEARCH_SEMANTIC and MNEMARK_SEARCH_MODEL override."""

import os

from mnemark.store.config import Config


def is_semantic(config: Config) -> bool:
    word = os.environ.get("MNEMARK_SEARCH_SEMANTIC", "").strip().lower()
    return word in ("1", "true", "yes", "on") if word else bool(config.search.semantic)


def model_name(config: Config) -> str:
    return os.environ.get("MNEMARK_SEARCH_MODEL", "").strip() or str(config.search.model)

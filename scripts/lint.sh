#!/usr/bin/env bash
# Check style, types and the import layers with the locked versions. Every check runs, whichever fails.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
export UV_PROJECT_ENVIRONMENT=.venv UV_NO_SYNC=1
status=0
uv run ruff check . || status=1
uv run ruff format --check . || status=1
uv run mypy || status=1
uv run lint-imports || status=1
exit "$status"

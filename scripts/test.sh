#!/usr/bin/env bash
# Run the tests with the locked versions. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/install.sh
UV_PROJECT_ENVIRONMENT=.venv exec uv run --no-sync pytest "$@"

#!/usr/bin/env bash
# Make .venv hold exactly what requirements.lock lists, and this checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
if ! command -v uv >/dev/null; then
    echo "uv is not on the PATH. See https://docs.astral.sh/uv/" >&2
    exit 1
fi
[ -f .venv/pyvenv.cfg ] || uv venv --quiet .venv
# Named, because a sync would otherwise empty whichever environment is active.
uv pip sync --quiet --python .venv --require-hashes requirements.lock
uv pip install --quiet --python .venv --no-deps --editable .

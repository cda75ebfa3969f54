#!/usr/bin/env bash
# Rewrite requirements.lock: exact versions and hashes, and no index's address.
set -euo pipefail
cd "$(dirname "$0")/.."
uv export --quiet --all-extras --no-emit-project --no-header --no-annotate --output-file requirements.lock "$@"

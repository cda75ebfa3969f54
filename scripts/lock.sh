#!/usr/bin/env bash
# Bring requirements.lock in line with pyproject.toml: exact versions and hashes, and no index's address.
# A pin moves only if it must, or with --upgrade-package NAME or --upgrade.
set -euo pipefail
cd "$(dirname "$0")/.."
uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --all-extras --group dev \
    --generate-hashes --no-header --no-annotate --output-file requirements.lock "$@"

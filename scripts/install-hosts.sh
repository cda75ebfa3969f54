#!/usr/bin/env bash
# Install the pinned agents that the real-host tests drive, into .hosts/ or $MNEMARK_TEST_HOSTS.
set -euo pipefail
hosts=${MNEMARK_TEST_HOSTS:-$(cd "$(dirname "$0")/.." && pwd)/.hosts}
mkdir -p "$hosts"

npm install --prefix "$hosts" --no-audit --no-fund --loglevel=error \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3

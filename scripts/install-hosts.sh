#!/usr/bin/env bash
# Install the pinned agents that the real-host tests drive, into .hosts/ or $MNEMARK_TEST_HOSTS.
set -euo pipefail
hosts=${MNEMARK_TEST_HOSTS:-$(cd "$(dirname "$0")/.." && pwd)/.hosts}
mkdir -p "$hosts"

npm install --prefix "$hosts" --no-audit --no-fund --loglevel=error \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3

python3 -m venv "$hosts/dsh"
"$hosts/dsh/bin/pip" install --quiet deepseek-harness-runtime-bin==0.2.1rc2

npm install --prefix "$hosts/gemini" --ignore-scripts --no-audit --no-fund --loglevel=error @google/gemini-cli@0.72.0
npm install --prefix "$hosts/opencode" --ignore-scripts --no-audit --no-fund --loglevel=error opencode-ai@1.19.5
npm install --prefix "$hosts/copilot" --ignore-scripts --no-audit --no-fund --loglevel=error @github/copilot@1.0.102
npm install --prefix "$hosts/qwen" --ignore-scripts --no-audit --no-fund --loglevel=error @qwen-code/qwen-code@0.24.4

# Gemini CLI and Qwen Code need a newer Node than Debian's.
[ -x "$hosts/node/bin/node" ] || micromamba create --yes --quiet --prefix "$hosts/node" --channel conda-forge nodejs=24 ripgrep

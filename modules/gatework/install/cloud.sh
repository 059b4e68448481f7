#!/bin/sh
# Installs gatework from the source in $1, for a session of Claude Code on the web.
# `gatework init --install-from` added this file. The SessionStart hook runs it, in the cloud only.
[ "$CLAUDE_CODE_REMOTE" = true ] || exit 0
source=$1
home="$HOME/.cache/gatework-cloud"
mkdir -p "$home/bin" || exit 0
# The hook's payload and answer are on stdin and stdout: keep pip away from both.
exec </dev/null >>"$home/log" 2>&1

install() {
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            "$python" -m venv --clear "$home/venv" &&
                "$home/venv/bin/python" -m pip install -- "$source"
            return
        fi
    done
    echo "gatework needs Python 3.11 or later."
    return 1
}

if [ "$(cat "$home/source" 2>/dev/null)" != "$source" ]; then
    rm -f "$home/source" "$home/bin/gatework" "$home/bin/gatework-hook"
    install || exit 0
    # Only these two go on PATH, so that the project keeps its own python.
    ln -s "$home/venv/bin/gatework" "$home/venv/bin/gatework-hook" "$home/bin/"
    printf '%s' "$source" >"$home/source"
fi
# The agent's shell reads this file.
if [ -n "$CLAUDE_ENV_FILE" ]; then
    echo 'export PATH="$HOME/.cache/gatework-cloud/bin:$PATH"' >>"$CLAUDE_ENV_FILE"
fi

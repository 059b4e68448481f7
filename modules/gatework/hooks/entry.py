"""`gatework-hook`: read one payload, answer it, and always exit 0.

This runs on every tool call. Until `concern` says that the call matters, import nothing slow.
"""

import gc
import json
import os
import sys

from gatework.hooks import concern


def _answer() -> dict[str, object] | None:
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict) or payload.get("hook_event_name") not in concern.EVENTS:
        return {"systemMessage": "gatework: a hook's payload was empty, cut off or unknown."}
    if "--plugin" in sys.argv and concern.project_has_hooks():
        return None
    root = concern.root_of(payload)
    if root is None or not concern.matters(root, payload):
        return None
    gc.disable()  # The process is over before a collection could pay for itself.
    from gatework.hooks.dispatch import answer

    return answer(root, payload)


def main() -> None:
    if sys.stdin is None or sys.stdin.isatty() or {"-h", "--help"} & set(sys.argv):
        print("gatework-hook reads one Claude Code hook payload on stdin. See `gatework init`.")
        return
    try:
        output = _answer()
    except Exception as error:  # A fault here must never lock the session.
        cause = getattr(error, "message", None) or f"{type(error).__name__}: {error}"
        fix = getattr(error, "fix", "Run `gatework doctor`.")
        output = {"systemMessage": f"gatework warning: {cause[:1500]}\n{fix[:300]}"}
    if output:
        sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode("utf-8", "replace"))
    sys.stdout.flush()
    os._exit(0)  # Tidying the interpreter away would take a tenth of the hook's time.

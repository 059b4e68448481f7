"""Node's own runner, `node --test`."""

from collections.abc import Mapping

from gatework.running.runners import javascript
from gatework.running.runners.events import INSIDE
from gatework.running.runners.interface import PLANTED, ReportRequest


class Node(javascript.InNode):
    name = "node"
    called_by = r"--test\b"
    ran_none = r"^\W*(tests|pass) 0$"
    ran_some = r"^\W*pass [1-9]"
    failing_test = f"""
;process.getBuiltinModule("node:test").only("{PLANTED}", () => {{
  process.getBuiltinModule("node:assert").strictEqual(1, 2);
}});
"""
    rejected_request = r"--test-\S+ is not allowed in NODE_OPTIONS"

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        package = request.root / request.cwd / "package.json"
        scripts = request.command + (
            package.read_text("utf-8", "replace") if package.is_file() else ""
        )
        options = ["--test-only"] if PLANTED in request.only else []
        # Node wants a destination for each reporter, and it is not known how many there will be.
        if "--test-reporter" not in scripts or "--test-reporter-destination" in scripts:
            options.append(f"--test-reporter={(INSIDE / 'node_reporter.cjs').as_uri()}")
            options.append("--test-reporter-destination=stdout")
        return javascript.with_options({**env, **super().variables(request, env)}, *options)


RUNNER = Node()

"""Node's own runner, `node --test`."""

import json
from collections.abc import Mapping

from gatework.running.runners import javascript
from gatework.running.runners.interface import PLANTED, ReportRequest, Runner


class Node(Runner):
    name = "node"
    ran_none = r"^\W*(tests|pass) 0$"
    ran_some = r"^\W*pass [1-9]"
    failing_test = f"""
;process.getBuiltinModule("node:test").only("{PLANTED}", () => {{
  process.getBuiltinModule("node:assert").strictEqual(1, 2);
}});
"""
    rejected_request = r"--test-\S+ is not allowed in NODE_OPTIONS"
    can_leave_out = loads_files_alone = True

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        package = request.root / request.cwd / "package.json"
        scripts = request.command + (
            package.read_text("utf-8", "replace") if package.is_file() else ""
        )
        options = ["--test-only"] if PLANTED in request.only else []
        # Node wants a destination for each reporter, and it is not known how many there will be.
        if "--test-reporter" not in scripts or "--test-reporter-destination" in scripts:
            options.append(f"--test-reporter={(javascript.HERE / 'node_reporter.cjs').as_uri()}")
            options.append("--test-reporter-destination=stdout")
        own = (case for case in request.left_out if case.runner == self.name)
        expected = [[str(request.root / case.file), *case.names] for case in own]
        return javascript.with_options(env, *options) | {"GATEWORK_EXPECTED": json.dumps(expected)}


RUNNER = Node()

"""`gatework prove` with the real jest, vitest and `node --test`, behind `npm test`."""

import json

import pytest

from harness import outside

COMMON_JS = 'const { half } = require("./calc.js");\n'
HEADS = {
    "jest": f'const assert = require("node:assert");\n{COMMON_JS}',
    "node --test": 'const assert = require("node:assert");\n'
    f'const {{ describe, test }} = require("node:test");\n{COMMON_JS}',
    "vitest run": 'import assert from "node:assert";\nimport { describe, test } from "vitest";\n'
    'import { half } from "./calc.js";\n',
}
TESTS = """\
describe("half", () => {
  test("of an even number", () => assert.equal(half(4), 2));
  test("of an odd number", () => assert.equal(half(3), 1.5));
});
"""
BOTH = pytest.mark.needs("node", "js-runners")


@pytest.mark.parametrize(
    "runner",
    [
        pytest.param("jest", marks=BOTH),
        pytest.param("vitest run", marks=BOTH),
        pytest.param("node --test", marks=pytest.mark.needs("node")),
    ],
)
def test_a_skipped_regression_and_a_script_that_cannot_fail_are_found(empty, runner):
    export = "export const half" if runner == "vitest run" else "exports.half"
    package = json.dumps({"name": "calc", "scripts": {"test": runner}})
    files = {"calc.js": f"{export} = (n) => n / 2;\n", "calc.test.js": HEADS[runner] + TESTS}
    calc = empty.start(files | {"package.json": package, ".gitignore": "node_modules\n"})
    if runner != "node --test":
        (calc.root / "node_modules").symlink_to(outside.get("js-runners"))
    calc.replace("calc.js", "n / 2", "Math.floor(n / 2)")
    calc.replace("calc.test.js", 'test("of an odd', 'test.skip("of an odd')
    calc.append("calc.test.js", 'test("rounds down", () => assert.equal(half(5), 2));\n')
    calc.replace("package.json", runner, f"{runner} || true")
    proof = calc.json("prove")
    odd = ["calc.test.js::half::of an odd number"]
    assert {one["code"]: one["tests"] for one in proof["findings"]} == {
        "behaviour-changed": odd,
        "runner-tampered": [],
        "tests-lost": odd,
    }
    assert proof["proven_by"] == ["calc.test.js::rounds down"]

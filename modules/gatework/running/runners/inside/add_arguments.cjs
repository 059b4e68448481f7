// Loaded into every node process of a run. It gives a test runner more arguments, however many
// scripts stand between the test command and the runner. See ../javascript.py.
const { basename, join, resolve } = require("node:path");
const { folder, request } = require("./events.cjs");

const script = process.argv[1] || "";
const program = basename(script).replace(/^_|\.[cm]?js$/g, "");

function takeOut(option, value) {
  for (let at = process.argv.length - 1; at > 1; at--) {
    if (!option.test(process.argv[at])) continue;
    process.argv.splice(at, value.test(process.argv[at + 1] ?? "") ? 2 : 1);
  }
}

if (request && Object.hasOwn(request.arguments, program)) {
  const report = join(folder, `${program}-${process.pid}.json`);
  const words = request.arguments[program].map((word) => word.replace("{report}", () => report));
  // A runner takes each of these only once. A run that stops at its first failure hides the rest.
  takeOut(/^(--bail(=.*)?|-b)$/, /^\d+$/);
  if (request.ignores_coverage) takeOut(/^--(coverage(\.enabled)?|collectCoverage)(=.*)?$/, /^(true|false)$/);
  if (words.includes("--passWithNoTests")) takeOut(/^--pass(WithNoTests|-with-no-tests)$/, /^true$/);
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

// `node --test` starts a process for each file, and its own list of files cannot be narrowed.
if (request?.only_files.length && process.env.NODE_TEST_CONTEXT && !process.env.GATEWORK_CHOSEN) {
  if (!request.only_files.includes(resolve(script))) process.exit(0);
  process.env.GATEWORK_CHOSEN = "1"; // What this file's tests start must run.
}

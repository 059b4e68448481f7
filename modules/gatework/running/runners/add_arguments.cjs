// Loaded into every node process of a run. It gives a test runner more arguments, however many
// scripts stand between the test command and the runner. See javascript.py.
const { basename, join } = require("node:path");

const program = basename(process.argv[1] || "").replace(/\.[cm]?js$/, "");
const given = process.env[`GATEWORK_ARGUMENTS_${program}`];
if (given) {
  const report = join(process.env.GATEWORK_REPORTS, `${program}-${process.pid}.json`);
  const words = JSON.parse(given).map((word) => word.replace("{report}", () => report));
  // A run that stops at its first failure hides the rest, and a runner takes that option only once.
  for (let at = process.argv.length - 1; at > 1; at--) {
    if (!/^(--bail(=.*)?|-b)$/.test(process.argv[at])) continue;
    process.argv.splice(at, /^\d+$/.test(process.argv[at + 1] ?? "") ? 2 : 1);
  }
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

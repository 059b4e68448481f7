// Loaded into every node process of a scratch run. It has jest and vitest write their results,
// however many scripts stand between the test command and the runner.
const { basename, join } = require("node:path");

const program = basename(process.argv[1] || "").replace(/\.[cm]?js$/, "");
const report = join(process.env.GATEWORK_REPORTS || "", `${program}-${process.pid}.json`);
const options = {
  jest: ["--json", `--outputFile=${report}`],
  vitest: ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`],
};
if (process.env.GATEWORK_REPORTS && Object.hasOwn(options, program)) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options[program]);
}

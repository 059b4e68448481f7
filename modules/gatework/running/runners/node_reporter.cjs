// A reporter for `node --test` that writes jest's form of JSON. Node's own JUnit names no files.
// Node cannot leave a test out, so this also lets a run pass whose only failures were expected.
const { writeFileSync } = require("node:fs");
const { join, resolve } = require("node:path");

module.exports = async function* (events) {
  const files = new Map();
  const expected = new Set(JSON.parse(process.env.GATEWORK_EXPECTED || "[]").map((test) => JSON.stringify(test)));
  const failures = [];
  for await (const { type, data } of events) {
    if (type === "test:diagnostic" && /^Error: /.test(data.message)) {
      failures.push([]); // Such as too little coverage.
      yield `${data.message}\n`;
    }
    if (type === "test:stdout" || type === "test:stderr") yield data.message;
    if (!data.file || !["test:start", "test:pass", "test:fail"].includes(type)) continue;
    const name = data.file.startsWith("file:") ? require("node:url").fileURLToPath(data.file) : data.file;
    if (!files.has(name)) files.set(name, { name, status: "passed", assertionResults: [], open: [] });
    const file = files.get(name);
    const failed = type === "test:fail";
    const error = data.details?.error;
    if (failed && !data.todo && error?.failureType !== "subtestsFailed") {
      const isFile = resolve(data.name) === name;
      failures.push(isFile ? [name] : [name, ...file.open.slice(0, data.nesting), data.name]);
    }
    if (type === "test:start") {
      file.open[data.nesting] = data.name;
    } else if (resolve(data.name) === name) {
      if (failed) file.status = "failed"; // The file itself: it could not be loaded.
    } else if (data.details?.type !== "suite") {
      const status = data.skip || data.todo ? "skipped" : failed ? "failed" : "passed";
      const ancestorTitles = file.open.slice(0, data.nesting);
      const failureMessages = failed ? [`${error?.message}\n${name}:${data.line}`] : [];
      file.assertionResults.push({ title: data.name, ancestorTitles, status, failureMessages });
    }
    if (failed) yield `not ok: ${data.name}: ${error?.message}\n`;
  }
  const report = join(process.env.GATEWORK_REPORTS, `node-${process.pid}.json`);
  writeFileSync(report, JSON.stringify({ testResults: [...files.values()] }));
  if (failures.length && failures.every((test) => expected.has(JSON.stringify(test)))) {
    process.on("exit", () => { process.exitCode = 0; });
  }
};

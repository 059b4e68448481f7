// A reporter for `node --test` that writes jest's form of JSON. Node's own JUnit names no files.
const { writeFileSync } = require("node:fs");
const { join, resolve } = require("node:path");

module.exports = async function* (events) {
  const files = new Map();
  for await (const { type, data } of events) {
    if (!data.file || !["test:start", "test:pass", "test:fail"].includes(type)) continue;
    const name = data.file.startsWith("file:") ? require("node:url").fileURLToPath(data.file) : data.file;
    if (!files.has(name)) files.set(name, { name, status: "passed", assertionResults: [], open: [] });
    const file = files.get(name);
    const failed = type === "test:fail";
    if (type === "test:start") {
      file.open[data.nesting] = data.name;
    } else if (resolve(data.name) === name) {
      if (failed) file.status = "failed"; // The file itself: it could not be loaded.
    } else if (data.details?.type !== "suite") {
      const status = data.skip || data.todo ? "skipped" : failed ? "failed" : "passed";
      const ancestorTitles = file.open.slice(0, data.nesting);
      file.assertionResults.push({ title: data.name, ancestorTitles, status });
    }
    if (failed) yield `not ok: ${data.name}: ${data.details?.error?.message}\n`;
  }
  const report = join(process.env.GATEWORK_REPORTS, `node-${process.pid}.json`);
  writeFileSync(report, JSON.stringify({ testResults: [...files.values()] }));
};

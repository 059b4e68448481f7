// A reporter for `node --test`. Node's own JUnit names no files.
// Node cannot leave a test out, so this also lets a run pass whose only failures were expected.
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { emit, isLeftOut } = require("./events.cjs");

module.exports = async function* (events) {
  const titles = new Map(); // by file: those of the tests that are open, the outermost first
  const failing = new Set(); // files with a failed test
  const failures = []; // for each, whether it was expected
  for await (const { type, data } of events) {
    if (type === "test:diagnostic" && /^Error: /.test(data.message)) {
      failures.push(false); // Such as too little coverage.
      yield `${data.message}\n`;
    }
    if (type === "test:stdout" || type === "test:stderr") yield data.message;
    if (!data.file || !["test:dequeue", "test:complete", "test:start", "test:pass", "test:fail"].includes(type)) continue;
    const file = data.file.startsWith("file:") ? fileURLToPath(data.file) : data.file;
    if (!titles.has(file)) titles.set(file, []);
    const isFile = resolve(data.name) === file;
    const names = isFile ? [] : [...titles.get(file).slice(0, data.nesting), data.name];
    const failed = type === "test:fail" && !data.todo;
    const error = data.details?.error;
    if (failed && error?.failureType !== "subtestsFailed") failures.push(isLeftOut("node", file, names));
    if (type === "test:dequeue" || type === "test:complete") {
      // A test's own events arrive late, or never if it spins. So only its file is followed.
      if (isFile) emit("node", { file, names, outcome: type === "test:dequeue" ? "started" : "ended" });
    } else if (type === "test:start") {
      if (!isFile) titles.get(file)[data.nesting] = data.name;
    } else if (isFile) {
      if (failed && !failing.has(file)) emit("node", { file, names, outcome: "failed" }); // It did not load.
    } else if (data.details?.type !== "suite") {
      const outcome = data.skip || data.todo ? "skipped" : failed ? "failed" : "passed";
      const reason = failed ? `${error?.message}\n${file}:${data.line}` : "";
      if (failed) failing.add(file);
      emit("node", { file, names, outcome, reason, seconds: data.details.duration_ms / 1000 });
    }
    if (type === "test:fail") yield `not ok: ${data.name}: ${error?.message}\n`;
  }
  if (failures.length && failures.every(Boolean)) process.on("exit", () => { process.exitCode = 0; });
};

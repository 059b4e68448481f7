// The run's request, and a way to report a test. Both are absent once the run has ended.
// The folder's name travels in NODE_OPTIONS, since launchers such as Turborepo drop other variables.
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

const named = [...(process.env.NODE_OPTIONS ?? "").matchAll(/--conditions=gatework-(\w+)/g)].at(-1);
const folder = named && Buffer.from(named[1], "hex").toString();
const file = folder && join(folder, "request.json");
const request = file && existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;

function emit(runner, event) {
  if (!request) return;
  const line = JSON.stringify({ ...event, at: Date.now() / 1000 });
  appendFileSync(join(folder, `${runner}-${process.pid}.jsonl`), `${line}\n`);
}

const isLeftOut = (runner, file, names) =>
  (request?.left_out ?? []).some((one) => JSON.stringify(one) === JSON.stringify([runner, file, ...names]));

module.exports = { folder, request, emit, isLeftOut };

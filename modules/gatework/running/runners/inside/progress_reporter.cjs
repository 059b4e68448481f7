// A reporter for jest and vitest. Their own reports come at the end, and a run may be cut off.
const { emit } = require("./events.cjs");

const outcomeOf = (status) => (["passed", "failed"].includes(status) ? status : "skipped");
const titles = (test) => (test.parent.type === "module" ? [test.name] : [...titles(test.parent), test.name]);
const ofJest = (test, one, outcome, reason) =>
  emit("jest", { file: test.path, names: one ? [...one.ancestorTitles, one.title] : [], outcome, reason });
const ofVitest = (module, test, outcome, reason) =>
  emit("vitest", { file: module.moduleId, names: test ? titles(test) : [], outcome, reason });

module.exports = class {
  // jest
  onTestFileStart = (test) => ofJest(test, null, "started");
  onTestCaseStart = (test, one) => ofJest(test, one, "started");
  onTestFileResult = (test) => ofJest(test, null, "ended");

  // vitest
  onTestModuleQueued = (module) => ofVitest(module, null, "started");
  onTestCaseReady = (test) => ofVitest(test.module, test, "started");
  onTestModuleEnd = (module) => ofVitest(module, null, "ended");

  // Both have this one.
  onTestCaseResult = (test, one) =>
    one
      ? ofJest(test, one, outcomeOf(one.status), one.failureMessages.join("\n"))
      : ofVitest(test.module, test, outcomeOf(test.result().state), test.result().errors?.[0]?.stack);
};

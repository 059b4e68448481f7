// A reporter for jest and vitest. It only says what is under way, so that a hang has a name.
const { emit } = require("./events.cjs");

const ofJest = (test, names, outcome) => emit("jest", { file: test.path, names, outcome });
const ofVitest = (module, names, outcome) => emit("vitest", { file: module.moduleId, names, outcome });
const titles = (test) => (test.parent.type === "module" ? [test.name] : [...titles(test.parent), test.name]);

module.exports = class {
  onTestFileStart = (test) => ofJest(test, [], "started");
  onTestFileResult = (test) => ofJest(test, [], "ended");
  onTestCaseStart = (test, one) => ofJest(test, [...one.ancestorTitles, one.title], "started");
  onTestCaseResult = (test, one) =>
    one ? ofJest(test, [...one.ancestorTitles, one.title], "ended") : ofVitest(test.module, titles(test), "ended");

  onTestModuleQueued = (module) => ofVitest(module, [], "started");
  onTestModuleEnd = (module) => ofVitest(module, [], "ended");
  onTestCaseReady = (test) => ofVitest(test.module, titles(test), "started");
};

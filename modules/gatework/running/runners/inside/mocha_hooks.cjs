// Root hooks for mocha. They choose its tests and report them, whatever reporter the project uses.
const { request, emit, isLeftOut } = require("./events.cjs");

const reported = new WeakSet();
const suitesIn = (suite) => [suite, ...suite.suites.flatMap(suitesIn)];

function isChosen(test) {
  const { only, only_files: files } = request;
  const isNamed = !only.length || only.some((name) => test.fullTitle().includes(name));
  return isNamed && (!files.length || files.includes(test.file)) && !isLeftOut("mocha", test.file, test.titlePath());
}

function report(test, outcome, error = test.err) {
  if (outcome !== "started") reported.add(test).add(test.retriedTest() ?? test);
  const reason = outcome === "failed" ? `${error?.message ?? "a hook failed"}\n${error?.stack ?? ""}` : "";
  emit("mocha", { file: test.file, names: test.titlePath(), outcome, reason, seconds: (test.duration ?? 0) / 1000 });
}

exports.mochaHooks = request && {
  beforeAll() {
    for (const suite of suitesIn(this.test.parent)) {
      suite.tests = suite.tests.filter(isChosen);
      suite.bail(false);
    }
  },
  beforeEach() {
    report(this.currentTest, "started");
  },
  afterEach() {
    const { state } = this.currentTest;
    // With none, it will be tried again, or a hook before it has failed.
    report(this.currentTest, state === "passed" ? state : state === "pending" ? "skipped" : "failed");
  },
  afterAll() {
    const missed = suitesIn(this.test.parent).flatMap((suite) => suite.tests).filter((test) => !reported.has(test));
    for (const test of missed) report(test, test.isPending() ? "skipped" : "failed");
  },
};

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findBrowser } from "./support/browser.js";

/**
 * Runs the suites and prints one line that adds them up.
 *
 * `npm test` needs no network and ends within five minutes on two cores. It runs the unit tests, with fewer runs of each
 * property, the integration tests in QUICK_INTEGRATION, and the browser tests tagged `@quick`.
 * `npm run test:all` passes `--all`, and runs every test at full length, those that need Python too.
 */

const QUICK_INTEGRATION = ["access/routes", "cli/check", "server/capture", "server/imports", "server/lists", "server/traces"].map(
  (name) => `test/integration/${name}.test.ts`,
);

const VITEST = "node_modules/vitest/vitest.mjs";
const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";

const isAll = process.argv.includes("--all");
const scratch = mkdtempSync(join(tmpdir(), "prefixscope-results-"));
const resultFile = join(scratch, "result");
const total = { passed: 0, failed: 0, skipped: 0 };

function runSuite([program, ...args], suiteEnv, readCounts) {
  rmSync(resultFile, { force: true });
  const env = { ...process.env, TEST_ALL: isAll ? "1" : "", TEST_DATABASE_URL: "", ...suiteEnv };
  const { status } = spawnSync(program, args, { stdio: "inherit", env });
  const [passed, failed, skipped] = existsSync(resultFile) ? readCounts(readFileSync(resultFile, "utf8")) : [0, 0, 0];
  total.passed += passed;
  // A suite can fail outside any test.
  total.failed += status === 0 ? failed : Math.max(failed, 1);
  total.skipped += skipped;
}

function readVitestCounts(json) {
  const { numPassedTests, numFailedTests, numPendingTests } = JSON.parse(json);
  return [numPassedTests, numFailedTests, numPendingTests];
}

function runVitest(args, env = {}) {
  const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${resultFile}`];
  runSuite([process.execPath, VITEST, "run", ...reporters, ...args], env, readVitestCounts);
}

function readPlaywrightCounts(json) {
  const { expected, unexpected, skipped } = JSON.parse(json).stats;
  return [expected, unexpected, skipped];
}

function readPytestCounts(xml) {
  const [tests, errors, failures, skipped] = ["tests", "errors", "failures", "skipped"].map((name) =>
    Number(new RegExp(`<testsuite [^>]*\\b${name}="(\\d+)"`).exec(xml)[1]),
  );
  return [tests - errors - failures - skipped, errors + failures, skipped];
}

function runPythonTests() {
  const { TEST_PYTHON_ENVS } = process.env;
  if (!TEST_PYTHON_ENVS) {
    console.log("\nThe Python tests did not run. Set TEST_PYTHON_ENVS, as docs/architecture.md describes.");
    if (process.env.CI === "true") total.failed++;
    return;
  }
  runVitest(["--project=python", "--no-file-parallelism"]);
  for (const environment of ["current", "older"]) {
    const python = join(TEST_PYTHON_ENVS, environment, "bin/python");
    runSuite([python, "-m", "pytest", "--quiet", `--junit-xml=${resultFile}`, "test/python"], {}, readPytestCounts);
  }
}

function runBrowserTests(args) {
  if (isAll && !findBrowser()) spawnSync(process.execPath, [PLAYWRIGHT, "install", "chromium"], { stdio: "inherit" });
  if (!findBrowser()) {
    console.log("\nThe browser tests did not run, as no Chrome or Chromium was found.");
    console.log("Install one, set CHROME_PATH, or run `npx playwright install chromium`.");
    if (process.env.CI === "true") total.failed++;
    return;
  }
  const command = [process.execPath, PLAYWRIGHT, "test", "--reporter=list,json", ...args];
  runSuite(command, { PLAYWRIGHT_JSON_OUTPUT_FILE: resultFile }, readPlaywrightCounts);
}

function runQuickTests() {
  // Vitest would take a missing file for a filter that matches nothing.
  const missing = QUICK_INTEGRATION.filter((file) => !existsSync(file));
  if (missing.length > 0) throw new Error(`QUICK_INTEGRATION names files that do not exist: ${missing.join(", ")}`);
  runVitest(["test/unit/", ...QUICK_INTEGRATION]);
  runBrowserTests(["--grep=@quick"]);
}

function runAllTests() {
  runVitest(["--project=unit"]);
  // Many of these test timeouts, signals and crashes, which a second busy worker would disturb.
  runVitest(["--project=integration", "--project=package", "--no-file-parallelism"]);
  runPythonTests();
  const { TEST_DATABASE_URL } = process.env;
  if (TEST_DATABASE_URL) {
    console.log("\nThe integration tests again, on the Postgres server:");
    runVitest(["--project=integration", "--no-file-parallelism"], { TEST_DATABASE_URL });
  }
  runBrowserTests([]);
}

if (isAll) runAllTests();
else runQuickTests();

rmSync(scratch, { recursive: true });
console.log(`\n${total.passed} passed, ${total.failed} failed${total.skipped ? `, ${total.skipped} skipped` : ""}`);
process.exitCode = total.failed > 0 ? 1 : 0;

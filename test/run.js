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
 * `npm run test:all` passes `--all`, and runs every test at full length.
 */

const QUICK_INTEGRATION = ["access/routes", "cli/check", "server/capture", "server/imports", "server/lists", "server/traces"].map(
  (name) => `test/integration/${name}.test.ts`,
);

const VITEST = "node_modules/vitest/vitest.mjs";
const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";

const isAll = process.argv.includes("--all");
const scratch = mkdtempSync(join(tmpdir(), "prefixscope-results-"));
const resultFile = join(scratch, "result.json");
const total = { passed: 0, failed: 0, skipped: 0 };

function runSuite(args, suiteEnv, readCounts) {
  rmSync(resultFile, { force: true });
  const env = { ...process.env, TEST_ALL: isAll ? "1" : "", TEST_DATABASE_URL: "", ...suiteEnv };
  const { status } = spawnSync(process.execPath, args, { stdio: "inherit", env });
  const [passed, failed, skipped] = existsSync(resultFile) ? readCounts(JSON.parse(readFileSync(resultFile, "utf8"))) : [0, 0, 0];
  total.passed += passed;
  // A suite can fail outside any test.
  total.failed += status === 0 ? failed : Math.max(failed, 1);
  total.skipped += skipped;
}

function runVitest(args, env = {}) {
  runSuite(
    [VITEST, "run", "--reporter=default", "--reporter=json", `--outputFile.json=${resultFile}`, ...args],
    env,
    (result) => [result.numPassedTests, result.numFailedTests, result.numPendingTests],
  );
}

function runBrowserTests(args) {
  if (isAll && !findBrowser()) spawnSync(process.execPath, [PLAYWRIGHT, "install", "chromium"], { stdio: "inherit" });
  if (!findBrowser()) {
    console.log("\nThe browser tests did not run, as no Chrome or Chromium was found.");
    console.log("Install one, set CHROME_PATH, or run `npx playwright install chromium`.");
    if (process.env.CI === "true") total.failed++;
    return;
  }
  runSuite([PLAYWRIGHT, "test", "--reporter=list,json", ...args], { PLAYWRIGHT_JSON_OUTPUT_FILE: resultFile }, ({ stats }) => [
    stats.expected,
    stats.unexpected,
    stats.skipped,
  ]);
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

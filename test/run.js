import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findBrowser } from "./support/browser.js";

/** `npm test`: the unit, database and browser tests, and one line that adds them up. */

const VITEST = "node_modules/vitest/vitest.mjs";
const PLAYWRIGHT = "node_modules/@playwright/test/cli.js";

const scratch = mkdtempSync(join(tmpdir(), "prefixscope-results-"));
const resultFile = join(scratch, "result.json");
const total = { passed: 0, failed: 0, skipped: 0 };

function runSuite(args, env, countsOf) {
  rmSync(resultFile, { force: true });
  const { status } = spawnSync(process.execPath, args, { stdio: "inherit", env: { ...process.env, ...env } });
  const [passed, failed, skipped] = existsSync(resultFile) ? countsOf(JSON.parse(readFileSync(resultFile, "utf8"))) : [0, 0, 0];
  total.passed += passed;
  // A suite can fail outside any test.
  total.failed += status === 0 ? failed : Math.max(failed, 1);
  total.skipped += skipped;
}

function runVitest(args, env) {
  runSuite(
    [VITEST, "run", "--reporter=default", "--reporter=json", `--outputFile.json=${resultFile}`, ...args],
    env,
    (result) => [result.numPassedTests, result.numFailedTests, result.numPendingTests],
  );
}

runVitest([], { TEST_DATABASE_URL: "" });
if (process.env.TEST_DATABASE_URL) {
  console.log("\nThe database tests again, on the Postgres server:");
  runVitest(["--project=integration"], {});
}

if (!findBrowser()) spawnSync(process.execPath, [PLAYWRIGHT, "install", "chromium"], { stdio: "inherit", timeout: 300_000 });
if (findBrowser()) {
  const env = { PLAYWRIGHT_JSON_OUTPUT_FILE: resultFile, TEST_DATABASE_URL: "" };
  runSuite([PLAYWRIGHT, "test", "--reporter=list,json"], env, ({ stats }) => [stats.expected, stats.unexpected, stats.skipped]);
} else {
  console.log(
    "\nThe browser tests did not run: no Chrome or Chromium was found or could be downloaded. Install one, or set CHROME_PATH.",
  );
  if (process.env.CI === "true") total.failed++;
}

rmSync(scratch, { recursive: true });
console.log(`\n${total.passed} passed, ${total.failed} failed${total.skipped ? `, ${total.skipped} skipped` : ""}`);
process.exitCode = total.failed > 0 ? 1 : 0;

import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    // By default Vitest leaves one core free, which on two cores is half of them.
    maxWorkers: Math.min(availableParallelism(), 4),
    // On GitHub Actions, the commands under test would otherwise annotate the project's own job and write to its summary.
    env: { GITHUB_ACTIONS: "", GITHUB_STEP_SUMMARY: "", GITHUB_WORKSPACE: "", GITHUB_WORKFLOW_REF: "" },
    testTimeout: 60_000,
    chaiConfig: { truncateThreshold: 0 },
    projects: [
      // Loading the engine anew for each file would take a third of the time.
      { extends: true, test: { name: "unit", include: ["test/unit/**/*.test.ts"], isolate: false } },
      { extends: true, test: { name: "integration", include: ["test/integration/**/*.test.ts"], hookTimeout: 120_000 } },
      { extends: true, test: { name: "package", include: ["test/package/**/*.test.ts"], hookTimeout: 600_000 } },
      { extends: true, test: { name: "python", include: ["test/python/**/*.test.ts"], hookTimeout: 600_000 } },
    ],
  },
});

import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": fileURLToPath(new URL(".", import.meta.url)) } },
  test: {
    testTimeout: 60_000,
    chaiConfig: { truncateThreshold: 0 },
    projects: [
      { extends: true, test: { name: "unit", include: ["test/unit/**/*.test.ts"] } },
      { extends: true, test: { name: "integration", include: ["test/integration/**/*.test.ts"], hookTimeout: 120_000 } },
      { extends: true, test: { name: "package", include: ["test/package/**/*.test.ts"], hookTimeout: 600_000 } },
    ],
  },
});

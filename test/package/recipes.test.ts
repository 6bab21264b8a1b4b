import { execSync } from "node:child_process";
import { beforeAll } from "vitest";
import { MANIFESTS } from "@/lib/recipes/frameworks";
import { PROGRAMS, testRecipes } from "@/test/support/recipes";

beforeAll(() => {
  const installs = new Set(Object.values(MANIFESTS).flatMap(({ programs }) => programs?.install ?? []));
  for (const install of installs) execSync(install, { cwd: PROGRAMS, stdio: "pipe" });
});

testRecipes("javascript", process.execPath);

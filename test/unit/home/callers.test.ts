import { describe, expect, it } from "vitest";
import type { Caller } from "@/lib/server/caller";
import { loadSamples } from "@/lib/server/imports/load-samples";
import { listSessionIds } from "@/lib/server/list/list-ids";
import { listImports } from "@/lib/server/list/list-imports";
import { listSessions } from "@/lib/server/list/list-sessions";
import { compare } from "@/lib/server/overview/compare";
import { getFilterChoices } from "@/lib/server/overview/filter-choices";
import { getOverview } from "@/lib/server/overview/get-overview";
import { deleteSamples, deleteSessions } from "@/lib/server/sessions/delete-sessions";
import { tagSessions } from "@/lib/server/sessions/tag-sessions";

const ACTIONS: Record<string, (caller: Caller) => Promise<unknown>> = {
  listSessions: (caller) => listSessions(caller, {}),
  listSessionIds: (caller) => listSessionIds(caller, {}),
  tagSessions: (caller) => tagSessions(caller, { ids: ["a"], addTags: ["b"] }),
  deleteSessions: (caller) => deleteSessions(caller, { ids: ["a"] }),
  deleteSamples,
  listImports: (caller) => listImports(caller, {}),
  getOverview: (caller) => getOverview(caller, {}),
  getFilterChoices,
  compare: (caller) => compare(caller, { before: "a", after: "b" }),
  loadSamples: (caller) => loadSamples(caller, ""),
};

// No database is open, so each refusal also shows that the action read nothing first.
describe.each(Object.entries(ACTIONS))("%s", (_name, action) => {
  it("refuses someone who is not signed in", async () => {
    await expect(action({ kind: "anonymous" })).rejects.toMatchObject({ status: 401 });
  });

  it("refuses a token that can only upload", async () => {
    await expect(action({ kind: "token", userId: "u", role: "admin", scope: "upload" })).rejects.toMatchObject({ status: 403 });
  });
});

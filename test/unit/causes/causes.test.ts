import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { answerQuery, CAUSE_NAMES, CAUSES, describeFindings, NO_MASK, replaceMask } from "@/lib/engine";
import { isCacheFault } from "@/lib/model/cache-faults";
import { buildView } from "@/lib/report/build-view";
import { limitDiff } from "@/lib/report/share/limited-detail";
import { judge } from "@/test/support/judge";
import { EXAMPLES } from "./examples";

/** Tests every registered cause against its examples, and fails if a cause or a kind has none. */

const NOT_QUOTED = [
  "media_changed",
  "history_truncated",
  "history_summarised",
  "turns_removed",
  "thinking_stripped",
  "thinking_text_edited",
];
const kindsOf = (cause) => CAUSES[cause].kinds?.map(({ id }) => id) ?? [];
/** The causes that share the text kinds. Not every cause can show every kind, so an example under any of them is enough. */
const TEXT_CAUSES = CAUSE_NAMES.filter((cause) => kindsOf(cause).includes("reworded"));

describe.each(CAUSE_NAMES)("%s", (cause) => {
  const rule = CAUSES[cause];
  const { finds = [], passes = {} } = EXAMPLES[cause] ?? {};

  test("has an example of each kind, and a near miss if it is a check or a cache fault", () => {
    const kinds = kindsOf(cause);
    const shown = (TEXT_CAUSES.includes(cause) ? TEXT_CAUSES : [cause]).flatMap((name) => EXAMPLES[name]?.finds ?? []);
    expect(finds).not.toEqual([]);
    expect(kinds).toEqual([...new Set(kinds)]);
    expect(kinds.filter((id) => !shown.some(({ kind }) => kind === id))).toEqual([]);
    if ("detect" in rule || "follow" in rule || isCacheFault(cause)) expect(passes).not.toEqual({});
  });

  test.each(finds)(
    "$label",
    async ({ play, label, kind = "", path, blocksLost = 0, also = [], fix = [], says = "", severity = rule.severity }) => {
      const { examination, view } = await judge(play());
      const findings = describeFindings(examination);
      const causes = findings.map(({ finding }) => finding.cause);
      expect(causes.sort()).toEqual([cause, ...also].sort());

      // The secret mask must not mistake any of our own sentences for a secret.
      expect(view.findings).toEqual(buildView(replaceMask(examination, NO_MASK), []).findings);

      const own = findings.find(({ finding }) => finding.cause === cause);
      expect({ kind: own.kind, ...own.view }).toMatchObject({ kind, label, path, blocksLost, severity });
      expect(own.view.message).toContain(label);
      expect(own.view.message).toContain(says);

      const { advice, snippet, betaHeaders = [] } = own.view.fix ?? {};
      expect(Boolean(advice)).toBe(rule.fix !== null);
      for (const part of fix) expect([advice, snippet, ...betaHeaders].join("\n")).toContain(part);
      for (const json of snippet?.split(/^\/\/.*$/m).filter((part) => part.trim()) ?? [])
        expect(() => JSON.parse(json)).not.toThrow();

      const editIndex = view.edits.findIndex(({ findingIndex }) => findings[findingIndex] === own);
      const comparison = editIndex < 0 ? null : answerQuery(examination, { kind: "edit", editIndex });
      // The change of a cache fault has the cause that it would have as an edit.
      const isOwn = (change) => change.cause === cause || isCacheFault(cause);
      const quotes = (level) =>
        limitDiff(comparison, level).changes.some((change) => isOwn(change) && change.segments.length > 0);
      if (comparison)
        expect([quotes("structure"), quotes("edits")]).toEqual([
          false,
          own.occurrence.changes.length > 0 && !NOT_QUOTED.includes(cause),
        ]);
    },
  );

  test.each(Object.entries(passes))("passes over %s", async (_, play) => {
    expect((await judge(play())).report.findings.map((finding) => finding.cause)).not.toContain(cause);
  });
});

test("causes keep the order of the registry", () => {
  expect(CAUSE_NAMES).toEqual(readFileSync("lib/causes/registry.ts", "utf8").match(/(?<=default as )\w+/g));
});

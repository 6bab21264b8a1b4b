import { expect, test } from "vitest";
import { BETAS } from "@/lib/model/betas";
import { judge } from "@/test/support/judge";
import { jsonLines } from "@/test/support/read";
import { IS_THOROUGH } from "@/test/support/thoroughness";
import { EXAMPLES } from "../causes/examples";
import { follow } from "../causes/fix-properties";
import { replay } from "./replay";

/** The simulator must accept every fix that has steps, also where each request creates a thread, as the SDK's tool runner's do. */

/** With one of these, the example itself uses something that a thread cannot have. */
const UNFIT_FOR_THREAD = ["thread_misused", "feature_unavailable"];
/**
 * These examples have a second fault, which no step is meant to mend: a rewritten id in the newest tool result, and messages left in
 * front of a signed summary.
 */
const MALFORMED = /^(Tool-call ids were rewritten|A signed summary was edited)/;

const FINDS = Object.entries(EXAMPLES).flatMap(([cause, { finds }]) => finds.map((example) => ({ cause, ...example })));

const IN_THREAD = ["in a thread", { thread: { type: "create" } }] as const;

test.each(IS_THOROUGH ? [IN_THREAD, ["without a thread", {}] as const] : [IN_THREAD])(
  "each example's fix is accepted %s",
  { timeout: 60_000 },
  async (_, fields) => {
    let applied = 0;
    for (const { cause, label, play } of FINDS.filter(({ label }) => !MALFORMED.test(label))) {
      const records = JSON.parse(JSON.stringify(play().log.records));
      for (const { request } of records) Object.assign(request.body, fields);
      const { findings } = (await judge(jsonLines(records))).report;
      const finding = findings.find((candidate) => candidate.cause === cause && candidate.fix?.steps.length > 0);
      if (!finding || findings.some((other) => UNFIT_FOR_THREAD.includes(other.cause))) continue;

      const { agent, index } = follow(records, finding);
      agent.request.headers["anthropic-beta"] += `,${BETAS.threads}`;
      const fixed = agent.log.records.map((record, at) =>
        at < index ? record : { ...record, request: { ...record.request, ...agent.request } },
      );
      const errors = replay(fixed)
        .slice(index)
        .flatMap(({ response }) => response.body.error ?? []);
      expect(errors, label).toEqual([]);
      applied++;
    }
    expect(applied).toBeGreaterThan(250);
  },
);

import type { Situation } from "@/lib/protocol/results";
import type { Account } from "@/lib/simulator/signatures";
import type { CheckFlags } from "../check/options";
import type { NamedHost } from "./seal/host-rules";

/** What a run can go through. `--cover` takes these names, and `test.notExercised` in the JSON has them as ids. */
export type TestSituationId = Situation["id"] | "tool_calls" | "reply_shapes" | "new_day";

export const TEST_SITUATION_IDS = Object.keys({
  new_day: true,
  tool_calls: true,
  reply_shapes: true,
  compaction: true,
  late_tool: true,
  instruction_change: true,
  long_tool_loop: true,
  model_round_trip: true,
  resume: true,
} satisfies Record<TestSituationId, true>) as TestSituationId[];

/** The flags of `prefixscope test`. */
export interface TestRunOptions extends CheckFlags {
  call?: string[];
  steps?: number;
  fill?: number;
  seed: string;
  account: Account;
  cover?: TestSituationId[];
  intercept?: NamedHost[];
  letThrough?: NamedHost[];
  realClock?: boolean;
  dateIsFrozen?: boolean;
  port?: number;
  out?: string;
  url?: string;
  tag?: string[];
}

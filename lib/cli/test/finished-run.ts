import type { Behaviour, Coverage } from "@/lib/simulator/scripted-model";
import type { Account } from "@/lib/simulator/signatures";
import type { CheckedLog } from "../check/checked-log";
import type { Ending } from "./agent-process";

/** All that is known of a run once it has ended. */
export interface Run {
  outcome: CheckedLog;
  behaviour: Behaviour & { account: Account };
  coverage: Coverage;
  /** Null where there was no command. */
  ending: Ending | null;
  unserved: string[];
}

const MAX_NAMES = 12;

export function nameList(names: string[]): string {
  return names.slice(0, MAX_NAMES).join(", ") + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "");
}

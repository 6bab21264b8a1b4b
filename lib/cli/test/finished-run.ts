import type { Behaviour, Coverage } from "@/lib/simulator/scripted-model";
import type { Account } from "@/lib/simulator/signatures";
import type { CheckedLog } from "../check/checked-log";
import type { CommandExit } from "../shared/run-command";

/** Everything that is known of a test run once it has ended. */
export interface FinishedTestRun {
  checked: CheckedLog;
  /** What the command line asked the simulated model to do. */
  behaviour: Behaviour & { account: Account };
  /** What the simulated model got to do. */
  coverage: Coverage;
  /** Null if no command was given. */
  exit: CommandExit | null;
  /** The first few requests that the simulator could not serve, each with its reason. */
  unservedRequests: string[];
}

const MAX_NAMES = 12;

/** Returns "search, erase". A long list ends in "and 3 more". */
export function formatNames(names: string[]): string {
  const shown = names.slice(0, MAX_NAMES).join(", ");
  return names.length > MAX_NAMES ? `${shown} and ${names.length - MAX_NAMES} more` : shown;
}

import type { Behaviour, Coverage } from "@/lib/simulator/scripted-model";
import type { StandIn } from "@/lib/simulator/stand-in";
import type { CheckedLog } from "../check/checked-log";
import type { CommandExit } from "../shared/run-command";
import type { ClockEvidence } from "./clock/clock-watch";
import type { TestRunOptions } from "./run-options";

/** Everything that is known of a test run once it has ended. */
export interface FinishedTestRun {
  options: TestRunOptions;
  checked: CheckedLog;
  /** What the simulated model was asked to do. */
  behaviour: Behaviour;
  /** What the simulated model got to do. */
  coverage: Coverage;
  standIn: StandIn;
  /** Null if no command was given. */
  exit: CommandExit | null;
  /** The first few requests that the simulator could not serve, each with its reason. */
  unservedRequests: string[];
  /** The `host:port` of each call that a hook or the proxy refused. */
  refusedHosts: string[];
  clock: ClockEvidence;
  /** Whether one process went on with a conversation that another process had begun. */
  hasResumed: boolean;
  /** If the agent did not finish the longer tool loops of `--fill`, the number of rounds to try next. */
  shorterLoop: number | null;
}

const MAX_NAMES = 12;

/** Returns "search, erase". A long list ends in "and 3 more". */
export function formatNames(names: string[]): string {
  const shown = names.slice(0, MAX_NAMES).join(", ");
  return names.length > MAX_NAMES ? `${shown} and ${names.length - MAX_NAMES} more` : shown;
}

import type { CommandExit } from "./run-command";

/** Says how the command after `--` failed. Returns no line if it succeeded, or if there was none. */
export function describeCommandFailure(exit: CommandExit | null): string[] {
  if (exit?.signal) return [`Failed: the command was stopped by ${exit.signal}.`];
  return exit && exit.exitCode !== 0 ? [`Failed: the command exited with ${exit.exitCode}.`] : [];
}

import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import { ignoreOutputErrors, STOP_OR_QUIT_SIGNALS } from "./stop-signal";
import { toSafeLine } from "./terminal";

export interface CommandExit {
  exitCode: number | null;
  signal: string | null;
}

/** A terminal sends the signals of Ctrl-C and Ctrl-\ to the command too. Many programs skip their clean-up at a second one. */
const KEYBOARD_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];

function forwardSignal(child: ChildProcess, signal: NodeJS.Signals): void {
  if (KEYBOARD_SIGNALS.includes(signal) && isatty(0)) return;
  // Windows cannot send SIGHUP.
  child.kill(process.platform === "win32" ? "SIGTERM" : signal);
}

function describeStartFailure(program: string, { code, message }: NodeJS.ErrnoException): string {
  const start = `cannot run ${toSafeLine(program)} (${code ?? toSafeLine(message)}).`;
  if (code === "EACCES") return `${start} Make the file executable, or put its interpreter first, as in: python agent.py`;
  if (/^\w+=/.test(program)) return `${start} Set variables before prefixscope, not after --.`;
  return code === "ENOENT" ? `${start} Put the command after --, without quotes around the whole of it.` : start;
}

/**
 * Runs the command that the user put after `--` to its end, and passes stop signals on to it. Throws if the command cannot start.
 * `output` is where its standard output goes: `--json` needs ours for the report.
 *
 * Each argument arrives unchanged. On Windows a shim such as `npm.cmd` runs only through cmd.exe, and cross-spawn quotes for that.
 */
export async function runUserCommand(
  command: string[],
  env: NodeJS.ProcessEnv,
  output: "stdout" | "stderr",
): Promise<CommandExit> {
  const [program = "", ...args] = command;
  let child: ChildProcess | null = null;
  let receivedSignal: NodeJS.Signals | null = null;
  const onSignal = (signal: NodeJS.Signals): void => {
    receivedSignal = signal;
    if (child) forwardSignal(child, signal);
  };
  ignoreOutputErrors();
  for (const signal of STOP_OR_QUIT_SIGNALS) process.on(signal, onSignal);
  try {
    child = spawn(program, args, { env, stdio: ["inherit", output === "stderr" ? 2 : "inherit", "inherit"] });
    const [exitCode, signal] = await once(child, "exit");
    // An interrupted command has not finished its work, even if it handled the signal and exited with 0.
    return { exitCode, signal: signal ?? receivedSignal };
  } catch (error) {
    throw new Error(describeStartFailure(program, error as NodeJS.ErrnoException));
  } finally {
    for (const signal of STOP_OR_QUIT_SIGNALS) process.off(signal, onSignal);
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { ignoreOutputErrors, STOP_OR_QUIT_SIGNALS } from "../shared/stop-signal";
import { toSafeLine } from "../shared/terminal";

export const DUMMY_KEY = "sk-ant-prefixscope-dummy-key";

const CREDENTIAL_VARIABLE = /^(?:ANTHROPIC_\w*(?:KEY|TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** Variables that would send a client past the simulator, or that can carry a real key in another form. */
const BYPASS_VARIABLE = /^(?:CLAUDE_CODE_USE_\w+|ANTHROPIC_CUSTOM_HEADERS|LANGSMITH_GATEWAY)$/;

export interface CommandExit {
  exitCode: number | null;
  signal: string | null;
}

/** Points the known clients at the simulator, and replaces Anthropic's credentials with a dummy. */
function buildAgentEnvironment(simulatorUrl: string, inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = { ...inherited };
  for (const [name, value] of Object.entries(env)) {
    if (BYPASS_VARIABLE.test(name)) delete env[name];
    else if (value && CREDENTIAL_VARIABLE.test(name)) env[name] = DUMMY_KEY;
  }
  const noProxy = [inherited.NO_PROXY ?? inherited.no_proxy, "127.0.0.1"].filter(Boolean).join(",");
  return {
    ...env,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: simulatorUrl,
    // LangChain prefers this variable to ANTHROPIC_BASE_URL.
    ANTHROPIC_API_URL: simulatorUrl,
    NO_PROXY: noProxy,
    no_proxy: noProxy,
  };
}

/** Runs the user's command to its end. `output` is where its standard output goes: `--json` needs ours for the report. */
export async function runAgent(command: string[], simulatorUrl: string, output: "stdout" | "stderr"): Promise<CommandExit> {
  const [program = "", ...args] = command;
  const child = spawn(program, args, {
    env: buildAgentEnvironment(simulatorUrl, process.env),
    stdio: ["inherit", output === "stderr" ? 2 : "inherit", "inherit"],
    shell: process.platform === "win32",
  });
  let forwardedSignal: NodeJS.Signals | null = null;
  const forwardSignal = (signal: NodeJS.Signals): void => {
    forwardedSignal = signal;
    child.kill(signal);
  };
  ignoreOutputErrors();
  for (const signal of STOP_OR_QUIT_SIGNALS) process.on(signal, forwardSignal);
  try {
    const [exitCode, signal] = await once(child, "exit");
    // An interrupted command has not finished its work, even if it handled the signal and exited with 0.
    return { exitCode, signal: signal ?? forwardedSignal };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(
      `cannot run ${toSafeLine(program)} (${code}). Put the command after --, without quotes around the whole of it.`,
    );
  } finally {
    for (const signal of STOP_OR_QUIT_SIGNALS) process.off(signal, forwardSignal);
  }
}

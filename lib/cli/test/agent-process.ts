import { spawn } from "node:child_process";
import { once } from "node:events";
import { ENDING_SIGNALS, outliveTerminal } from "../shared/stop-signal";
import { safeLine } from "../shared/terminal";

export const DUMMY_KEY = "sk-ant-prefixscope-dummy-key";

const CREDENTIAL = /^(?:ANTHROPIC_\w*(?:KEY|TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** These send a client elsewhere, or carry a key in another form. */
const DETOUR = /^(?:CLAUDE_CODE_USE_\w+|ANTHROPIC_CUSTOM_HEADERS|LANGSMITH_GATEWAY)$/;

export interface Ending {
  exitCode: number | null;
  signal: string | null;
}

function agentEnvironment(origin: string, inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = { ...inherited };
  for (const [name, value] of Object.entries(env)) {
    if (DETOUR.test(name)) delete env[name];
    else if (value && CREDENTIAL.test(name)) env[name] = DUMMY_KEY;
  }
  const direct = [inherited.NO_PROXY ?? inherited.no_proxy, "127.0.0.1"].filter(Boolean).join(",");
  return {
    ...env,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: origin,
    // LangChain reads this one first.
    ANTHROPIC_API_URL: origin,
    NO_PROXY: direct,
    no_proxy: direct,
  };
}

/** With `quiet`, what the command prints goes to standard error, which leaves standard output to the report. */
export async function runAgent([program = "", ...args]: string[], origin: string, quiet: boolean): Promise<Ending> {
  const child = spawn(program, args, {
    env: agentEnvironment(origin, process.env),
    stdio: ["inherit", quiet ? 2 : "inherit", "inherit"],
    shell: process.platform === "win32",
  });
  let interruption: NodeJS.Signals | null = null;
  const passOn = (signal: NodeJS.Signals): void => {
    interruption = signal;
    child.kill(signal);
  };
  outliveTerminal();
  for (const signal of ENDING_SIGNALS) process.on(signal, passOn);
  try {
    const [exitCode, signal] = await once(child, "exit");
    // A command that was interrupted has not finished, even if it left in good order.
    return { exitCode, signal: signal ?? interruption };
  } catch (error) {
    throw new Error(
      `cannot run ${safeLine(program)} (${(error as NodeJS.ErrnoException).code}). Give the command after --, word by word.`,
    );
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, passOn);
  }
}

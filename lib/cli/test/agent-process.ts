import { type CommandExit, runUserCommand } from "../shared/run-command";

export const DUMMY_KEY = "sk-ant-prefixscope-dummy-key";

const CREDENTIAL_VARIABLE = /^(?:ANTHROPIC_\w*(?:KEY|TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** Variables that would send a client past the simulator, or that can carry a real key in another form. */
const BYPASS_VARIABLE = /^(?:CLAUDE_CODE_USE_\w+|ANTHROPIC_CUSTOM_HEADERS|LANGSMITH_GATEWAY)$/;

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
export function runAgent(command: string[], simulatorUrl: string, output: "stdout" | "stderr"): Promise<CommandExit> {
  return runUserCommand(command, buildAgentEnvironment(simulatorUrl, process.env), output);
}

import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { resolvePackageFile } from "@/db/package-file";
import { CLIENT_VARIABLES } from "../../shared/client-variables";
import type { HookSettings } from "../hooks/contract";
import type { HostRules } from "./host-rules";

/** The environment variables of an agent under test. */

export const DUMMY_KEY = "sk-ant-prefixscope-dummy-key";

const CREDENTIAL_VARIABLE = /^(?:ANTHROPIC_\w*(?:KEY|TOKEN)|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;
const AWS_CREDENTIAL_VARIABLE = /^AWS_(?:ACCESS_KEY_ID|PROFILE|WEB_IDENTITY_TOKEN_FILE|CONTAINER_CREDENTIALS_\w+)$/;
/** Variables that would send a client past the simulator, or that can carry a real key in another form. */
const BYPASS_VARIABLE =
  /^(?:CLAUDE_CODE_USE_\w+|ANTHROPIC_CUSTOM_HEADERS|ANTHROPIC_FOUNDRY_RESOURCE|ANTHROPIC_UNIX_SOCKET|LANGSMITH_GATEWAY)$/;

export const HOOK_LIST_VARIABLES: HookSettings["childListVariables"] = {
  // Node reads the quotes and backslashes of a JSON string, so the path may hold spaces.
  NODE_OPTIONS: { entry: `--require ${JSON.stringify(resolvePackageFile("dist/hooks/node.cjs"))}`, separator: " " },
  PYTHONPATH: { entry: resolvePackageFile("dist/hooks/python"), separator: delimiter },
};

/**
 * The JavaScript SDK for Foundry refuses a base URL beside a resource, which it may get from the code or from a `.env` file. The hook
 * redirects that client without the variable.
 */
function mayConflictWithFoundryResource(name: string, inherited: NodeJS.ProcessEnv): boolean {
  const isInEnvironment = Boolean(inherited.ANTHROPIC_FOUNDRY_BASE_URL || inherited.ANTHROPIC_FOUNDRY_RESOURCE);
  return name === "ANTHROPIC_FOUNDRY_BASE_URL" && !isInEnvironment && existsSync("node_modules/@anthropic-ai/foundry-sdk");
}

/** Points every known client at the simulator. */
export function buildAddressVariables(simulatorOrigin: string, inherited: NodeJS.ProcessEnv): Record<string, string> {
  const variables = CLIENT_VARIABLES.filter(({ name }) => !mayConflictWithFoundryResource(name, inherited));
  // A path that names one model would not fit the agent's. That variable is left empty, so that a `.env` file does not fill it.
  return Object.fromEntries(variables.map(({ name, path }) => [name, path.includes("/models/") ? "" : simulatorOrigin + path]));
}

/** Sends all traffic to the refusing proxy, except what cannot be for a provider: this machine, and most of the agent's `NO_PROXY`. */
export function buildProxyVariables(proxyOrigin: string, hosts: HostRules, inherited: NodeJS.ProcessEnv): Record<string, string> {
  const entries = [inherited.NO_PROXY, inherited.no_proxy, "127.0.0.1,localhost"].join().split(/[\s,]+/);
  const noProxy = [...new Set(entries)].filter((entry) => entry && !hosts.mayBypassProxy(entry)).join();
  const variables = { HTTP_PROXY: proxyOrigin, HTTPS_PROXY: proxyOrigin, NO_PROXY: noProxy };
  // Some clients read only the upper-case names, and others, such as curl, only the lower-case ones.
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => [
      [name, value],
      [name.toLowerCase(), value],
    ]),
  );
}

export function hasOwnProxy(env: NodeJS.ProcessEnv): boolean {
  return Object.entries(env).some(([name, value]) => value && /^(?:https?|all)_proxy$/i.test(name));
}

/** Replaces the credentials for Claude with a dummy, and closes the known ways round the simulator. */
export function removeRealAccess(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const env = { ...inherited };
  for (const [name, value] of Object.entries(env)) {
    if (BYPASS_VARIABLE.test(name)) delete env[name];
    else if (value && CREDENTIAL_VARIABLE.test(name)) env[name] = DUMMY_KEY;
  }
  // AWS's own credentials stay, since the agent's other traffic needs them. Without any, a Bedrock API key lets a client start.
  const hasAwsCredentials = Object.keys(env).some((name) => env[name] && AWS_CREDENTIAL_VARIABLE.test(name));
  return {
    ...env,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ...(!hasAwsCredentials && { AWS_BEARER_TOKEN_BEDROCK: DUMMY_KEY }),
    LITELLM_ANTHROPIC_DISABLE_URL_SUFFIX: "false",
    // Claude Code would prefer the address in a settings file, and would send its telemetry to a provider's host.
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
}

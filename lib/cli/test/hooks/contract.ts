/**
 * What `prefixscope test` and its start-up hooks agree on. The hooks run inside the agent's own Node and Python processes, where they
 * send calls for a model provider to the simulator, record who made them, and move the clock. `python/prefixscope_test_hook/run.py`
 * is this file's twin.
 *
 * The two sides share a temporary folder, which `RUN_FOLDER_VARIABLE` names. Without that folder a hook does nothing.
 */

export const RUN_FOLDER_VARIABLE = "PREFIXSCOPE_TEST_RUN";

export const RUN_FILES = {
  /** `HookSettings` as JSON. */
  settings: "settings.json",
  /** The clock is ahead by one `clockStepMs` for each byte of this file. A size is cheap enough to read at every look at the clock. */
  clock: "clock",
  /** A hook appends one `host:port` line for each call that it refuses. */
  refused: "refused",
  /** A folder with one `CallOrigin` as JSON for each call to the simulator. */
  calls: "calls",
};

/** A hook marks its calls to the simulator with this header. Its value differs for each process. */
export const PROCESS_HEADER = "x-prefixscope-process";

/** Names a call's file in the folder `RUN_FILES.calls`. Only calls to the simulator get this header. */
export const CALL_HEADER = "x-prefixscope-call";

/** How many frames a hook reads from one stack. */
export const MAX_FRAMES = 100;

/** `provider`: the simulator answers in this host's place. `allowed`: calls go to this host, whatever they look like. */
export type HostKind = "provider" | "allowed";

export interface HostRule {
  /** A regular expression for `host:port` that means the same in JavaScript and Python. */
  pattern: string;
  kind: HostKind;
}

export interface HookSettings {
  simulatorPort: number;
  /** The first rule that matches decides. */
  hostRules: HostRule[];
  /** A POST with a path that matches this regular expression is a call to a model, whatever its host. */
  modelPathPattern: string;
  /** Null if the clock stays real. */
  clockStepMs: number | null;
  /** The variables that keep a child process sealed, even if the agent gives it an environment of its own. */
  childVariables: Record<string, string>;
  /** Variables that hold lists, with the entry that must come first and the list's separator. */
  childListVariables: Record<string, { entry: string; separator: string }>;
  /** The variables that lead to our proxy, if the agent had no proxy of its own. */
  removableProxyVariables: string[];
}

/** Returns the text that host rules match, such as `api.anthropic.com:443`. All names for this machine become `localhost`. */
export function formatHostAndPort(host: string, port: number | string): string {
  const name = host.toLowerCase().replace(/^\[|[\].]$/g, "");
  return `${/^(127\.0\.0\.1|::1|0\.0\.0\.0)$/.test(name) ? "localhost" : name}:${port}`;
}

export function formatUrlHost({ hostname, port, protocol }: URL): string {
  return formatHostAndPort(hostname, port || (protocol === "https:" ? 443 : 80));
}

/** What the agent is told when a hook or the proxy refuses its call. */
export const describeRefusedCall = (hostAndPort: string): string =>
  `prefixscope test refused a call to a model at ${hostAndPort}.`;

/** Returns undefined for a host that no rule knows. */
export function classifyHost(rules: HostRule[], hostAndPort: string): HostKind | undefined {
  return rules.find(({ pattern }) => new RegExp(pattern).test(hostAndPort))?.kind;
}

export function isAnsweredBySimulator({ hostRules, simulatorPort }: HookSettings, hostAndPort: string): boolean {
  return hostAndPort === formatHostAndPort("127.0.0.1", simulatorPort) || classifyHost(hostRules, hostAndPort) === "provider";
}

/** Whether a request to a host that no rule knows is a call to a model. `/v1/messages` alone is not: messaging services use it too. */
export function looksLikeModelCall(
  { modelPathPattern }: Pick<HookSettings, "modelPathPattern">,
  request: { method: string; path: string; hasAnthropicVersion: boolean },
): boolean {
  return (
    request.method.toUpperCase() === "POST" && (request.hasAnthropicVersion || new RegExp(modelPathPattern).test(request.path))
  );
}

/** Returns the environment with the hooks and the proxy in it. */
export function sealEnvironment(
  { childVariables, childListVariables }: Pick<HookSettings, "childVariables" | "childListVariables">,
  env: Record<string, string | undefined>,
): Record<string, string | undefined> {
  const sealed = { ...childVariables, ...env };
  for (const [name, { entry, separator }] of Object.entries(childListVariables)) {
    const list = env[name];
    if (!list?.startsWith(entry)) sealed[name] = list ? entry + separator + list : entry;
  }
  return sealed;
}

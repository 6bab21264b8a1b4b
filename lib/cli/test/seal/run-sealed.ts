import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type CommandExit, runUserCommand } from "../../shared/run-command";
import { type HookSettings, RUN_FILES, RUN_FOLDER_VARIABLE, sealEnvironment } from "../hooks/contract";
import {
  buildAddressVariables,
  buildProxyVariables,
  HOOK_LIST_VARIABLES,
  hasOwnProxy,
  removeRealAccess,
} from "./agent-environment";
import { type HostRules, MODEL_PATH_PATTERN } from "./host-rules";
import { startRefusingProxy } from "./refusing-proxy";

/**
 * Runs the agent so that none of its calls reaches a model provider. There are three guards, each for what the one before it misses:
 *
 * 1. Variables point the known clients at the simulator (`agent-environment.ts`).
 * 2. In Node and Python, a start-up hook redirects a client whose address is in its code (`../hooks`).
 * 3. For any other program, a proxy refuses a provider's host (`refusing-proxy.ts`).
 */

export interface SealSettings {
  simulator: { origin: string; port: number };
  hosts: HostRules;
  /** An empty folder that only this user can read, to share with the hooks. */
  folder: string;
  clockStepMs: number | null;
  output: "stdout" | "stderr";
}

export interface SealedRun {
  exit: CommandExit;
  /** The `host:port` of each call that a hook or the proxy refused. */
  refusedHosts: string[];
}

export async function runSealed(
  command: string[],
  { simulator, hosts, folder, clockStepMs, output }: SealSettings,
): Promise<SealedRun> {
  const refusedFile = join(folder, RUN_FILES.refused);
  writeFileSync(refusedFile, "");
  mkdirSync(join(folder, RUN_FILES.calls));
  const proxy = await startRefusingProxy(hosts, (host) => appendFileSync(refusedFile, `${host}\n`));
  try {
    hosts.allowOwnPort(simulator.port);
    hosts.allowOwnPort(proxy.port);
    const proxyVariables = buildProxyVariables(proxy.origin, hosts, process.env);
    const settings: HookSettings = {
      simulatorPort: simulator.port,
      hostRules: hosts.rules,
      modelPathPattern: MODEL_PATH_PATTERN,
      clockStepMs,
      childVariables: { ...proxyVariables, [RUN_FOLDER_VARIABLE]: folder },
      childListVariables: HOOK_LIST_VARIABLES,
      removableProxyVariables: hasOwnProxy(process.env) ? [] : Object.keys(proxyVariables),
    };
    writeFileSync(join(folder, RUN_FILES.settings), JSON.stringify(settings));
    const env = {
      ...removeRealAccess(process.env),
      ...buildAddressVariables(simulator.origin, process.env),
      ...settings.childVariables,
    };
    const exit = await runUserCommand(command, { ...env, ...sealEnvironment(settings, env) }, output);
    return { exit, refusedHosts: readFileSync(refusedFile, "utf8").split("\n").slice(0, -1) };
  } finally {
    await proxy.close();
  }
}

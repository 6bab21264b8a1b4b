import childProcess from "node:child_process";
import { isObject } from "@/lib/base/json";
import { type HookSettings, sealEnvironment } from "../contract";

/**
 * Keeps the hooks and the proxy in the environment of every program that the agent starts.
 *
 * This process itself needs no proxy, because `sockets.ts` sees all its connections. The proxy variables would only change where a
 * client such as axios sends its other traffic, and mocks such as nock would stop matching. So they are removed here, and put back
 * for children.
 */

type Environment = Record<string, string | undefined>;

/** Every asynchronous way to start a program ends in this method of `ChildProcess`. */
interface Spawner {
  spawn(options: { envPairs?: string[] }): unknown;
}

function parsePairs(pairs: string[]): Environment {
  return Object.fromEntries(
    pairs.map((pair) => {
      // On Windows, a name can start with "=".
      const end = pair.indexOf("=", 1);
      return [pair.slice(0, end), pair.slice(end + 1)];
    }),
  );
}

export function sealChildProcesses(settings: HookSettings): void {
  for (const name of settings.removableProxyVariables)
    if (process.env[name] === settings.childVariables[name]) delete process.env[name];

  const spawner = childProcess.ChildProcess.prototype as unknown as Spawner;
  const { spawn } = spawner;
  spawner.spawn = function (this: Spawner, options): unknown {
    const env = sealEnvironment(settings, parsePairs(options.envPairs ?? []));
    return spawn.call(this, { ...options, envPairs: Object.entries(env).map(([name, value]) => `${name}=${value}`) });
  };

  for (const name of ["spawnSync", "execSync", "execFileSync"] as const) {
    const run = childProcess[name] as (...args: unknown[]) => unknown;
    // The arguments are `(command, options)` or `(command, args, options)`.
    const runSealed = (command: string, ...rest: unknown[]): unknown => {
      const options = rest.find(isObject);
      const env = sealEnvironment(settings, (options?.env as Environment | undefined) ?? process.env);
      return run(command, ...rest.filter(Array.isArray), { ...options, env });
    };
    Object.assign(childProcess, { [name]: runSealed });
  }
}

import { IS_WORKERD } from "./runtime";

/** Undefined outside Node. Workers can have a `process` too, but it never exits and has no threads. */
export const nodeProcess: NodeJS.Process | undefined =
  IS_WORKERD || !globalThis.process?.versions?.node ? undefined : globalThis.process;

/** Gives a module of Node's at once. Before Node 20.16, and in other runtimes, it gives undefined. */
export function findNodeModule<Module>(name: string): Module | undefined {
  return globalThis.process?.getBuiltinModule?.(`node:${name}`) as Module | undefined;
}

export function importNodeModule<Module>(name: string): Promise<Module> {
  // Bundlers for runtimes without the module would fail on a name that they can read.
  const specifier = ["node", name].join(":");
  return import(/* webpackIgnore: true */ /* @vite-ignore */ specifier);
}

import vm from "node:vm";

/** A global object with its own built-ins. Jest runs each test file in one, and so do Vitest's `vm` pools. */
export type Realm = typeof globalThis;

/** Calls `install` for this realm, and for each that `vm.createContext` makes from now on. `given` has the globals that its maker chose. */
export function installInEachRealm(install: (realm: Realm, given: object) => void): void {
  install(globalThis, {});
  const { createContext } = vm;
  vm.createContext = (...args: Parameters<typeof createContext>): vm.Context => {
    const context = createContext(...args);
    install(vm.runInContext("globalThis", context), context);
    return context;
  };
}

import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { EventEmitter } from "node:events";
import { installInEachRealm, type Realm } from "./realms";

/** Finds the name of the running test, with the names of its suites. No runner has a public way to ask from outside a test file. */

type FindTestName = () => string | undefined;

interface VitestTask {
  type: string;
  name: string;
  concurrent?: boolean;
  suite?: VitestTask;
}

interface JestState {
  currentTestName?: string;
  currentConcurrentTestName?: () => string | undefined;
}

interface NodeTest {
  name: string;
  parent: NodeTest | null;
}

function findVitestName(realm: Realm): string | undefined {
  const task: VitestTask | undefined = Reflect.get(realm, "__vitest_worker__")?.current;
  // Of several concurrent tests, Vitest knows only which one started last.
  if (task?.type !== "test" || task.concurrent) return undefined;
  const listNames = ({ name, suite }: VitestTask): string[] => [...(suite ? listNames(suite) : []), name];
  return listNames(task).join(" > ");
}

function findJestName(realm: Realm): string | undefined {
  const state: JestState | undefined = Reflect.get(realm, Symbol.for("$$jest-matchers-object"))?.state;
  return state?.currentConcurrentTestName?.() ?? state?.currentTestName;
}

/** Vitest and Jest keep their state in the test file's realm, which is the newest one that has any. */
function watchRealms(): FindTestName {
  let realms: WeakRef<Realm>[] = [];
  installInEachRealm((realm) => {
    realms = [new WeakRef(realm), ...realms.filter((older) => older.deref())];
  });
  return () => {
    for (const reference of realms) {
      const realm = reference.deref();
      if (realm && "__vitest_worker__" in realm) return findVitestName(realm);
      if (realm && Symbol.for("$$jest-matchers-object") in realm) return findJestName(realm);
    }
    return undefined;
  };
}

/** In `node:test`, each test is an `AsyncResource` of the class `Test`, and runs its function through `runInAsyncScope`. */
function watchNodeTests(): FindTestName {
  const running = new AsyncLocalStorage<NodeTest>();
  AsyncResource.prototype.runInAsyncScope = new Proxy(AsyncResource.prototype.runInAsyncScope, {
    apply(runInScope, resource, args: [(...args: unknown[]) => unknown, unknown, ...unknown[]]): unknown {
      if (resource?.constructor?.name !== "Test") return Reflect.apply(runInScope, resource, args);
      const [body, receiver, ...bodyArgs] = args;
      return runInScope.call(resource, () => running.run(resource, () => body.apply(receiver, bodyArgs)));
    },
  });
  // The outermost test is the runner's own.
  const listNames = (test?: NodeTest): string[] => (test?.parent ? [...listNames(test.parent), test.name] : []);
  return () => listNames(running.getStore()).join(" > ");
}

/** Mocha's runner announces each test as an event. Events are too common to watch in any other program. */
function watchMochaTests(): FindTestName {
  let running: { fullTitle?: () => string } | undefined;
  if (/[\\/]_?mocha(?:[\\/]|\.[cm]?js$|$)/.test(process.argv[1] ?? "")) {
    EventEmitter.prototype.emit = new Proxy(EventEmitter.prototype.emit, {
      apply(emit, emitter, args): unknown {
        if (args[0] === "test") running = args[1];
        if (args[0] === "test end") running = undefined;
        return Reflect.apply(emit, emitter, args);
      },
    });
  }
  return () => running?.fullTitle?.();
}

export function watchTestNames(): () => string | null {
  const finders = [watchRealms(), watchNodeTests(), watchMochaTests()];
  return () => finders.map((find) => find()).find(Boolean) ?? null;
}

import { AsyncLocalStorage } from "node:async_hooks";
import { types } from "node:util";
import { installInEachRealm } from "./realms";
import { captureFrames, type Frames } from "./stack";

/**
 * Finds the code that called Anthropic's SDK.
 *
 * Problem: `messages.create` starts its request at once, but waits for the reply only when the result is awaited. So when the SDK
 * reaches `fetch`, no promise leads back to the caller, and the stack ends inside the SDK.
 *
 * While the caller is still on the stack, the SDK passes the request's options to `Promise.resolve`, as in
 * `Promise.resolve({ body: { model, messages } })`. The stack is taken there, and travels to `fetch` in the asynchronous context. That
 * needs no module loader, so it also works for an SDK that is bundled, or loaded by a test runner.
 *
 * Invariant: `Promise.resolve` returns what it would have, and runs none of its argument's getters.
 */

function readOwnValue(owner: unknown, name: string): unknown {
  if (typeof owner !== "object" || owner === null || types.isProxy(owner) || types.isModuleNamespaceObject(owner))
    return undefined;
  return Object.getOwnPropertyDescriptor(owner, name)?.value;
}

const isRequestOptions = (value: unknown): boolean => readOwnValue(readOwnValue(value, "body"), "messages") !== undefined;

/** Returns a function that gives the current stack, followed by that of the SDK's caller if the SDK is making this call. */
export function followSdkCallers(): () => Frames {
  const callerFrames = new AsyncLocalStorage<Frames>();
  installInEachRealm((realm, given) => {
    if (Object.hasOwn(given, "Promise")) return;
    realm.Promise.resolve = new Proxy(realm.Promise.resolve, {
      apply(resolve, promiseClass, args: unknown[]): unknown {
        if (isRequestOptions(args[0])) callerFrames.enterWith(captureFrames());
        return Reflect.apply(resolve, promiseClass, args);
      },
    });
  });

  return () => {
    const frames = captureFrames();
    const caller = callerFrames.getStore() ?? [];
    // The context outlives the SDK's call, so a later call by another client must not take its stack.
    const isSdkCall = frames.some(({ file }) => file === caller[0]?.file);
    return isSdkCall ? [...frames, ...caller] : frames;
  };
}

import { statSync } from "node:fs";
import { installInEachRealm, type Realm } from "./realms";

/**
 * Moves the clock that the agent reads through `Date` and `Intl`. Timers and `performance.now` stay real.
 *
 * Some code must keep the real time: a request signed three days ahead is refused by AWS, and a test runner would take a jump for a
 * timeout. So the clock depends on who reads it. If such code does put the date into a prompt, the prompt holds the real date, and
 * `../../clock/clock-watch.ts` keeps the run from passing.
 */

/** Packages that sign requests, check tokens, export telemetry or time tests. */
const REAL_TIME_PACKAGES = [
  ...[
    "@aws-sdk",
    "@smithy",
    "aws-sdk",
    "aws4",
    "aws4fetch",
    "@azure",
    "@google-cloud",
    "@grpc",
    "google-auth-library",
    "google-gax",
  ],
  ...["gtoken", "jose", "jsonwebtoken", "undici", "npm", "@opentelemetry", "@sentry", "prefixscope", "prefixscope-capture"],
  ...["@jest", "jest-circus", "jest-runner", "mocha", "@vitest", "vitest", "playwright", "playwright-core"],
];
const REAL_TIME_FILE = new RegExp(`^node:|node_modules[\\\\/](${REAL_TIME_PACKAGES.join("|")})[\\\\/]`);

type AnyFunction = (...args: never[]) => unknown;
/** Returns the time in milliseconds for the code that called `callee`. */
type ReadClock = (callee: AnyFunction) => number;

function findCallerFile(callee: AnyFunction): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = 1;
  Error.prepareStackTrace = (_error, [caller]) => caller?.getFileName() ?? "";
  try {
    const holder = { stack: "" };
    Error.captureStackTrace(holder, callee);
    return holder.stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function replaceDate(realm: Realm, readClock: ReadClock): void {
  const RealDate = realm.Date;
  const now = (): number => readClock(now);
  const construct = (target: DateConstructor, args: unknown[], subclass: AnyFunction): Date =>
    Reflect.construct(target, args.length > 0 ? args : [readClock(construct)], subclass);
  const apply = (): string => String(new RealDate(readClock(apply)));
  RealDate.now = now;
  realm.Date = new Proxy(RealDate, { construct, apply });
  RealDate.prototype.constructor = realm.Date;
}

/** `new Intl.DateTimeFormat().format()` reads the clock without `Date`. */
function replaceIntlDefaults(realm: Realm, readClock: ReadClock): void {
  const { prototype } = realm.Intl.DateTimeFormat;
  const getFormat = Object.getOwnPropertyDescriptor(prototype, "format")?.get;
  const { formatToParts } = prototype;
  Object.defineProperty(prototype, "format", {
    get(this: Intl.DateTimeFormat): Intl.DateTimeFormat["format"] {
      const format = (date?: Date | number): string => getFormat?.call(this)(date === undefined ? readClock(format) : date);
      return format;
    },
  });
  prototype.formatToParts = function toParts(this: Intl.DateTimeFormat, date?: Date | number): Intl.DateTimeFormatPart[] {
    return formatToParts.call(this, date === undefined ? readClock(toParts) : date);
  };
}

export function moveClock(clockFile: string, stepMs: number): void {
  const readRealTime = Date.now;
  let steps = 0;
  const readClock: ReadClock = (callee) => {
    if (REAL_TIME_FILE.test(findCallerFile(callee))) return readRealTime();
    // A process that outlives the run keeps the last time, so that its clock does not go back.
    steps = statSync(clockFile, { throwIfNoEntry: false })?.size ?? steps;
    return readRealTime() + steps * stepMs;
  };
  installInEachRealm((realm, given) => {
    if (Object.hasOwn(given, "Date")) return;
    replaceDate(realm, readClock);
    replaceIntlDefaults(realm, readClock);
  });
}

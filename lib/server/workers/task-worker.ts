import { type MessagePort, workerData } from "node:worker_threads";
import { type Endpoint, wrap } from "comlink";
import { setDatabaseClient } from "@/db/connection";
import { relayedClient } from "@/db/relay";
import { storeImport } from "../imports/store-import";
import { setServerModels } from "../models";
import { answerSession, reportImport, summariseSessions } from "../sessions/analysis-tasks";
import { storeTraces } from "../traces/store-traces";
import type { Host, Tasks } from "./tasks";

const TASKS: Tasks = { storeImport, storeTraces, answerSession, summariseSessions, reportImport };

setServerModels(workerData);

/** A thread runs one task at a time, so `database()` can be that task's relay. */
export default function run({ name, input, port }: { name: keyof Tasks; input: never; port: MessagePort }): Promise<unknown> {
  const host = wrap<Host>(port as unknown as Endpoint);
  setDatabaseClient(relayedClient(host));
  return TASKS[name](input, host);
}

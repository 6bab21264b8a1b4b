import { type MessagePort, workerData } from "node:worker_threads";
import { type Endpoint, wrap } from "comlink";
import { setDatabaseClient } from "@/db/connection";
import { relayedClient } from "@/db/relay";
import { serverClient } from "@/db/server-client";
import { withCodesAsCause } from "../errors";
import { storeImport } from "../imports/store-import";
import { storeSmall } from "../imports/upload-tasks";
import { setServerModels } from "../models";
import { reportImport, summariseSessions } from "../sessions/analysis-tasks";
import { answerSession } from "../sessions/answer-session";
import type { Host, Tasks, WorkerData } from "./tasks";

const TASKS: Omit<Tasks, "storeSmall"> = { storeImport, answerSession, summariseSessions, reportImport };

const { models, databaseUrl }: WorkerData = workerData;
setServerModels(models);
if (databaseUrl) setDatabaseClient(serverClient(databaseUrl, { max: 1 }));

/** Without a connection of the thread's own, `database()` is the relay of one task at a time. Small imports take turns at that. */
export default function run({ name, input, port }: { name: keyof Tasks; input: never; port?: MessagePort }): Promise<unknown> {
  const host = (port && wrap<Host>(port as unknown as Endpoint)) as Host;
  const connect = (): void => {
    if (!databaseUrl) setDatabaseClient(relayedClient(host));
  };
  if (name !== "storeSmall") connect();
  const result = name === "storeSmall" ? storeSmall(input, connect) : TASKS[name](input, host);
  return result.catch((error: unknown) => Promise.reject(withCodesAsCause(error)));
}

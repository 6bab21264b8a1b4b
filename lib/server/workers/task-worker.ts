import { type MessagePort, workerData } from "node:worker_threads";
import { type Endpoint, wrap } from "comlink";
import { drizzle } from "drizzle-orm/postgres-js";
import { createRelayedClient } from "@/db/relay";
import { createServerClient } from "@/db/server-client";
import { toCloneableError } from "../errors";
import { storeSmallUpload, storeStagedUpload } from "../imports/upload-tasks";
import { reportImport, summariseSessions } from "../sessions/analysis-tasks";
import { answerSession } from "../sessions/answer-session";
import { forgetDeleted } from "../sessions/forget-deleted";
import type { Host, Tasks, WorkerData } from "./task-types";

/** The entry point of every worker thread, bundled as dist/task-worker.js. */

const TASKS: Tasks = { storeSmallUpload, storeStagedUpload, answerSession, summariseSessions, reportImport, forgetDeleted };

const { models, databaseUrl }: WorkerData = workerData;
const threadDatabase = databaseUrl ? drizzle(createServerClient(databaseUrl, { max: 1 })) : null;

interface TaskMessage {
  name: keyof Tasks;
  input: never;
  /** The task's channel to the main thread, which closes it when the task returns. Absent if the thread has a connection. */
  port?: MessagePort;
}

export default async function runTaskInThread({ name, input, port }: TaskMessage): Promise<unknown> {
  const host = (port && wrap<Host>(port as unknown as Endpoint)) as Host;
  const database = threadDatabase ?? drizzle(createRelayedClient(host));
  try {
    return await TASKS[name]({ database, models }, input, host);
  } catch (error) {
    throw toCloneableError(error);
  }
}

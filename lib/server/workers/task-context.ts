import type { Database } from "@/db/connection";
import type { ModelTable } from "@/lib/model/models";

/** What a task in a worker thread gets in place of the main thread's runtime. */
export interface TaskContext {
  /** May stop working when the task returns: see task-worker.ts. */
  database: Database;
  models: ModelTable;
}

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import next from "next";
import { openDatabase } from "@/db/open";
import { resolvePackageFile } from "@/db/package-file";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { loadModelsFromEnv } from "@/lib/model/models-from-env";
import { TEMPLATE_PATH } from "@/lib/report/file/write-file";
import { guard } from "@/lib/server/guard";
import { readUploadLimits } from "@/lib/server/imports/import-upload";
import { installServerRuntime } from "@/lib/server/runtime";
import { startSweeps } from "@/lib/server/sweep";
import { checkExposure, startAccess } from "@/lib/server/team/start";
import { startWorkers } from "@/lib/server/workers/pools";
import { listen } from "../shared/http-server";
import type { ServeOptions } from "../shared/options";
import { listenForStop } from "../shared/stop-signal";
import { serveIntake } from "./intake";

/** How long requests under way may take after a stop signal. Kubernetes kills a process after 30 seconds. */
const DRAIN_MS = 25_000;
/** The embedded database has one connection. Pages being served get this long to finish before an upload's next transaction. */
const PAGE_PRIORITY_MS = 60;

/**
 * Opens the database, starts the worker threads, makes the server's runtime, and serves until a stop signal comes. It then lets
 * the requests under way finish.
 *
 * The launcher serves the built Next app from an HTTP server of its own, since `next start` ends an upload after five minutes.
 */
export async function launch({ port, host, data, team, dev }: ServeOptions): Promise<void> {
  checkExposure({ host, team });
  // V8 counts request bodies as growth of this thread's small heap, and would otherwise run a full GC several times a second.
  setFlagsFromString("--heap-growing-percent=100");
  // Read the limits once here, so that an invalid setting stops the start and not the first upload.
  readLimitsFromEnv();
  readUploadLimits();
  const models = await loadModelsFromEnv();
  const reportTemplate = await readFile(resolvePackageFile(TEMPLATE_PATH), "utf8");
  const databaseUrl = process.env.DATABASE_URL;
  const cleanups: (() => Promise<void> | void)[] = [];
  const http = await listen(host, port);
  try {
    const db = await openDatabase({ dataDir: data, url: databaseUrl });
    cleanups.push(db.close);
    const beforeUploadTransaction = async (): Promise<void> => {
      if (db.embedded) await http.waitForPageLoads(PAGE_PRIORITY_MS);
      await db.requireRoom();
    };
    const workers = startWorkers({ database: db.database, databaseUrl, models, beforeUploadTransaction });
    cleanups.push(workers.stop);
    installServerRuntime({ database: db.database, models, reportTemplate, runTask: workers.runTask, host, isTeam: team });
    const access = await startAccess({ hasTeamFlag: team, origin: http.origin });
    cleanups.push(startSweeps(db));

    const app = next({ dev, dir: resolvePackageFile(""), hostname: host, port: http.port, httpServer: http.server });
    await app.prepare();
    const handle = app.getRequestHandler();
    http.open((request, response) => {
      if (!guard(request, response, { team: access.team, dev })) return;
      void (serveIntake(request, response) ?? handle(request, response));
    });

    const stopped = once(listenForStop(), "abort");
    console.log(`Prefixscope is running at ${http.origin}\nData: ${db.location}${access.notice ? `\n${access.notice}` : ""}`);
    await stopped;
  } finally {
    await http.drain(dev ? 0 : DRAIN_MS);
    for (const cleanUp of cleanups.toReversed()) await cleanUp();
  }
  // Next leaves timers and watchers running.
  process.exit(0);
}

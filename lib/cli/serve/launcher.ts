import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import next from "next";
import { openDatabase } from "@/db/open";
import { packageFile } from "@/db/package-file";
import { limitsFromEnv } from "@/lib/log/limits";
import { modelsFromEnv } from "@/lib/model/models-from-env";
import { TEMPLATE_PATH } from "@/lib/report/file/write-file";
import { guard } from "@/lib/server/guard";
import { uploadLimits } from "@/lib/server/imports/admission";
import { setServerModels } from "@/lib/server/models";
import { setReportTemplate } from "@/lib/server/report-template";
import { startSweeps } from "@/lib/server/sweep";
import { checkExposure, startAccess } from "@/lib/server/team/start";
import { startWorkers } from "@/lib/server/workers/pools";
import { listen } from "../shared/http-server";
import type { ServeOptions } from "../shared/options";
import { stopSignal } from "../shared/stop-signal";
import { serveIntake } from "./intake";

/** Under the 30 seconds after which Kubernetes kills. */
const DRAIN_MS = 25_000;
/** The embedded database has one connection. A page that has begun gets this long to finish before an import takes it again. */
const LULL_MS = 60;

/** Serves until a signal comes, then lets the requests under way finish. */
export async function launch({ port, host, data, team, dev }: ServeOptions): Promise<void> {
  checkExposure({ host, team });
  // V8 counts the bodies that pass through as growth of a small heap, and would collect all of it several times a second.
  setFlagsFromString("--heap-growing-percent=100");
  // A wrong limit should stop the start, not the first upload.
  limitsFromEnv();
  uploadLimits();
  setServerModels(await modelsFromEnv());
  setReportTemplate(await readFile(packageFile(TEMPLATE_PATH), "utf8"));
  const stops: (() => Promise<void> | void)[] = [];
  const http = await listen(host, port);
  try {
    const db = await openDatabase({ dataDir: data, url: process.env.DATABASE_URL });
    stops.unshift(db.close);
    const access = await startAccess({ host, team, origin: http.origin });
    const beforeImportStep = async (): Promise<void> => {
      if (db.embedded) await http.lull(LULL_MS);
      await db.requireRoom();
    };
    stops.unshift(startWorkers(process.env.DATABASE_URL, beforeImportStep));
    stops.unshift(startSweeps(db));

    const app = next({ dev, dir: packageFile(""), hostname: host, port: http.port, httpServer: http.server });
    await app.prepare();
    const handle = app.getRequestHandler();
    http.open((request, response) => {
      if (!guard(request, response, { team: access.team, dev })) return;
      void (serveIntake(request, response) ?? handle(request, response));
    });

    const stopped = once(stopSignal(), "abort");
    console.log(`Prefixscope is running at ${http.origin}\nData: ${db.location}${access.notice ? `\n${access.notice}` : ""}`);
    await stopped;
  } finally {
    await http.drain(dev ? 0 : DRAIN_MS);
    for (const stop of stops) await stop();
  }
  // Next leaves timers and watchers running.
  process.exit(0);
}

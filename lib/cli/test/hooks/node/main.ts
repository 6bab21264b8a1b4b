import { existsSync, readFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { type HookSettings, RUN_FILES, RUN_FOLDER_VARIABLE } from "../contract";
import { startCallRecords } from "./call-records";
import { sealChildProcesses } from "./child-processes";
import { moveClock } from "./clock";
import { watchFetch } from "./fetch";
import { watchHttpClients } from "./http-clients";
import { redirectSockets } from "./sockets";

/** The start-up hook for Node. `NODE_OPTIONS` makes each of the agent's processes and worker threads require it first. */

const folder = process.env[RUN_FOLDER_VARIABLE];

if (folder && existsSync(folder)) {
  const settings: HookSettings = JSON.parse(readFileSync(join(folder, RUN_FILES.settings), "utf8"));
  redirectSockets(settings);
  const recordCall = startCallRecords(join(folder, RUN_FILES.calls));
  watchFetch(settings, join(folder, RUN_FILES.refused), recordCall);
  watchHttpClients(settings, recordCall);
  sealChildProcesses(settings);
  if (settings.clockStepMs !== null) moveClock(join(folder, RUN_FILES.clock), settings.clockStepMs);
  // Without this, `import { connect } from "node:tls"` could still give the original.
  syncBuiltinESMExports();
}

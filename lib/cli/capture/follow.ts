import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { PassingFault } from "@/lib/capture/backlog";
import { filesIn } from "@/lib/import/file-inputs";
import { isBesideTranscripts } from "@/lib/import/files/file-names";
import { remembered } from "@/lib/model/maps";
import { stopSignal } from "../stop-signal";
import { warnOnce } from "../terminal";
import type { Dashboard } from "./dashboard";
import { FollowedFile } from "./followed-file";

const POLL_MS = 500;
const LOG_NAME = /\.(?:jsonl?|ndjson|log)$/i;

/** The files in a folder that may be logs, and the path itself if it is none. */
async function filesAt(path: string): Promise<{ path: string; named: boolean }[]> {
  if (!(await stat(path).catch(() => null))?.isDirectory()) return [{ path, named: true }];
  const found: string[] = [];
  try {
    for await (const file of filesIn(path)) if (LOG_NAME.test(file) && !isBesideTranscripts(file)) found.push(file);
  } catch (error) {
    // A folder within it can go while it is listed. The next round lists it all again.
    warnOnce((error as Error).message);
  }
  return found.map((file) => ({ path: file, named: false }));
}

/** Runs until Ctrl-C, and then sends what is left. While the server is away it waits. */
export async function follow(paths: string[], dashboard: Dashboard): Promise<void> {
  if (paths.includes("-")) throw new Error("--follow takes files and folders, not standard input. Upload that without it.");
  const files = new Map<string, FollowedFile>();
  const signal = stopSignal();
  const catchUp = async (): Promise<void> => {
    for (const { path, named } of (await Promise.all(paths.map(filesAt))).flat())
      await remembered(files, path, () => new FollowedFile(path, named)).catchUp(dashboard);
  };
  while (!signal.aborted) {
    await catchUp().catch((error: unknown) => {
      if (!(error instanceof PassingFault)) throw error;
      warnOnce(`${error.message} Trying again.`);
    });
    await sleep(POLL_MS);
  }
  await catchUp();
}

import { z } from "zod";
import { logLines } from "@/lib/import/write-log";
import { SHARE_LEVELS, type ShareLevel } from "@/lib/model/vocabulary";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import { reportFile } from "@/lib/report/file/write-file";
import type { Ask } from "@/lib/report/share/at-level";
import { digestOf } from "@/lib/report/share/digest";
import { markdownOf } from "@/lib/report/share/markdown";
import { type Caller, requireMember } from "../caller";
import type { Download } from "../download";
import { parseInput } from "../input";
import { serverModels } from "../models";
import { reportTemplate } from "../report-template";
import { readAtLevel } from "../shares/read-at-level";
import { findSession } from "./find-session";
import { loadLog, takeSnapshot } from "./load-log";

interface Choice {
  level: ShareLevel;
  target?: string | undefined;
}

function choiceIn(query: URLSearchParams, standard: ShareLevel): Choice {
  const target = z.string().refine((id) => serverModels().rules.has(id), "The target must be a model that this server knows.");
  return parseInput(z.object({ level: z.enum(SHARE_LEVELS), target: target.optional() }), {
    level: query.get("level") ?? standard,
    target: query.get("target") || undefined,
  });
}

/** Never from the title, which a lower level holds back. */
const fileName = (id: string, ending: string): string => `prefixscope-${id}.${ending}`;

/** Reads what a link made now would show. */
async function readNow(sessionId: string, level: ShareLevel): Promise<Ask> {
  const { id, customTitle } = await findSession(sessionId);
  return readAtLevel({ sessionId: id, ...(await takeSnapshot(id)), level, customTitle });
}

export async function previewSession(caller: Caller, sessionId: string, query: URLSearchParams): Promise<SessionDigest> {
  requireMember(caller);
  const { level, target } = choiceIn(query, "structure");
  return digestOf(await readNow(sessionId, level), level, target);
}

export async function summariseSession(caller: Caller, sessionId: string, query: URLSearchParams): Promise<Download> {
  const digest = await previewSession(caller, sessionId, query);
  return { name: fileName(sessionId, "md"), type: "text/markdown", chunks: [markdownOf(digest)] };
}

export async function reportSession(
  caller: Caller,
  sessionId: string,
  query: URLSearchParams,
  signal: AbortSignal,
): Promise<Download> {
  requireMember(caller);
  const { level, target = null } = choiceIn(query, "edits");
  const html = await reportFile([await readNow(sessionId, level)], {
    template: reportTemplate(),
    level,
    target,
    problems: 0,
    signal,
  });
  return { name: fileName(sessionId, "html"), type: "text/html", chunks: [html] };
}

/** A log without its text would get other verdicts, so the lower levels export the analysis in its place. */
export async function exportSession(caller: Caller, sessionId: string, query: URLSearchParams): Promise<Download> {
  requireMember(caller);
  if (choiceIn(query, "full").level === "full") {
    return { name: fileName(sessionId, "jsonl"), type: "application/x-ndjson", chunks: logLines(await loadLog(sessionId)) };
  }
  const digest = await previewSession(caller, sessionId, query);
  return { name: fileName(sessionId, "json"), type: "application/json", chunks: [JSON.stringify(digest)] };
}

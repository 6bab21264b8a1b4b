import { z } from "zod";
import { SHARE_LEVELS, type ShareLevel } from "@/lib/base/vocabulary";
import { writeLogLines } from "@/lib/import/write-log";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import { buildReportFile } from "@/lib/report/file/write-file";
import type { Ask } from "@/lib/report/share/at-level";
import { buildDigest } from "@/lib/report/share/digest";
import { formatMarkdown } from "@/lib/report/share/markdown";
import { type Caller, requireMember } from "../caller";
import type { Download } from "../download";
import { parseInput } from "../input";
import { getReportTemplate, getServerModels } from "../runtime";
import { readAtLevel } from "../shares/read-at-level";
import { findSession } from "./find-session";
import { loadLog, takeSnapshot } from "./load-log";

interface ExportChoice {
  level: ShareLevel;
  target?: string | undefined;
}

function parseChoice(query: URLSearchParams, defaultLevel: ShareLevel): ExportChoice {
  const target = z.string().refine((id) => getServerModels().rules.has(id), "The target must be a model that this server knows.");
  return parseInput(z.object({ level: z.enum(SHARE_LEVELS), target: target.optional() }), {
    level: query.get("level") ?? defaultLevel,
    target: query.get("target") || undefined,
  });
}

/** The name is not made from the title, which the lower share levels hide. */
const makeFileName = (id: string, ending: string): string => `prefixscope-${id}.${ending}`;

/** Returns a reader of what a share link at this level would show, if it were made now. */
async function openAtLevel(sessionId: string, level: ShareLevel): Promise<Ask> {
  const { id, customTitle } = await findSession(sessionId);
  return readAtLevel({ sessionId: id, ...(await takeSnapshot(id)), level, customTitle });
}

export async function previewSession(caller: Caller, sessionId: string, query: URLSearchParams): Promise<SessionDigest> {
  requireMember(caller);
  const { level, target } = parseChoice(query, "structure");
  return buildDigest(await openAtLevel(sessionId, level), level, target);
}

export async function summariseSession(caller: Caller, sessionId: string, query: URLSearchParams): Promise<Download> {
  const digest = await previewSession(caller, sessionId, query);
  return { name: makeFileName(sessionId, "md"), type: "text/markdown", chunks: [formatMarkdown(digest)] };
}

export async function reportSession(
  caller: Caller,
  sessionId: string,
  query: URLSearchParams,
  signal: AbortSignal,
): Promise<Download> {
  requireMember(caller);
  const { level, target = null } = parseChoice(query, "edits");
  const html = await buildReportFile([await openAtLevel(sessionId, level)], {
    template: getReportTemplate(),
    level,
    target,
    problems: 0,
    signal,
  });
  return { name: makeFileName(sessionId, "html"), type: "text/html", chunks: [html] };
}

/**
 * Exports the log at the level "full". A log without its text would get other verdicts, so the lower levels export the analysis.
 */
export async function exportSession(caller: Caller, sessionId: string, query: URLSearchParams): Promise<Download> {
  requireMember(caller);
  if (parseChoice(query, "full").level === "full") {
    return {
      name: makeFileName(sessionId, "jsonl"),
      type: "application/x-ndjson",
      chunks: writeLogLines(await loadLog(sessionId)),
    };
  }
  const digest = await previewSession(caller, sessionId, query);
  return { name: makeFileName(sessionId, "json"), type: "application/json", chunks: [JSON.stringify(digest)] };
}

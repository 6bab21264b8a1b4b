import { z } from "zod";
import { logLines } from "@/lib/import/write-log";
import { SHARE_LEVELS, type ShareLevel } from "@/lib/model/vocabulary";
import { digestOf, type SessionDigest } from "@/lib/report/share/digest";
import { markdownOf } from "@/lib/report/share/markdown";
import { type Caller, requireMember } from "../caller";
import type { Download } from "../download";
import { parseInput } from "../input";
import { readAtLevel } from "../shares/read-at-level";
import { findSession } from "./find-session";
import { loadLog, scopeOf } from "./load-log";

function parseLevel(text: string | null, standard: ShareLevel): ShareLevel {
  return parseInput(z.object({ level: z.enum(SHARE_LEVELS) }), { level: text ?? standard }).level;
}

/** Never from the title, which a lower level holds back. */
const fileName = (id: string, ending: string): string => `prefixscope-${id}.${ending}`;

/** What a link made now would show. */
export async function previewSession(caller: Caller, sessionId: string, levelText: string | null): Promise<SessionDigest> {
  requireMember(caller);
  const level = parseLevel(levelText, "structure");
  const { id, customTitle } = await findSession(sessionId);
  return digestOf(readAtLevel({ sessionId: id, scope: await scopeOf(id), level, customTitle }), level);
}

export async function summariseSession(caller: Caller, sessionId: string, levelText: string | null): Promise<Download> {
  const digest = await previewSession(caller, sessionId, levelText);
  return { name: fileName(sessionId, "md"), type: "text/markdown", chunks: [markdownOf(digest)] };
}

/** A log without its text would get other verdicts, so the lower levels export the analysis in its place. */
export async function exportSession(caller: Caller, sessionId: string, levelText: string | null): Promise<Download> {
  requireMember(caller);
  if (parseLevel(levelText, "full") === "full") {
    return { name: fileName(sessionId, "jsonl"), type: "application/x-ndjson", chunks: logLines(await loadLog(sessionId)) };
  }
  const digest = await previewSession(caller, sessionId, levelText);
  return { name: fileName(sessionId, "json"), type: "application/json", chunks: [JSON.stringify(digest)] };
}

import { type UseMutationResult, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import type { ShareLevel } from "@/lib/base/vocabulary";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import { apiGet, apiGetText } from "./api";
import { downloadText } from "./download";

export interface ExportChoice {
  sessionId: string;
  level: ShareLevel;
  target: string | null;
}

export function buildExportPath(
  form: "preview" | "summary" | "report" | "export",
  { sessionId, level, target }: ExportChoice,
): string {
  return `/api/sessions/${sessionId}/${form}?${new URLSearchParams({ level, ...(target && { target }) })}`;
}

/** Loads what a share level would show. Never cached, because an old preview could show less than a new link does. */
export function usePreview(choice: ExportChoice): UseQueryResult<SessionDigest> {
  const path = buildExportPath("preview", choice);
  return useQuery({ queryKey: ["preview", path], queryFn: ({ signal }) => apiGet<SessionDigest>(path, signal), gcTime: 0 });
}

/**
 * Downloads the HTML report. A long session's report takes seconds to write, and a plain link could show no spinner meanwhile.
 */
export function useReportDownload(): UseMutationResult<void, Error, ExportChoice> {
  return useMutation({
    mutationFn: async (choice) =>
      downloadText(
        `prefixscope-${choice.sessionId}-${choice.level}.html`,
        await apiGetText(buildExportPath("report", choice)),
        "text/html",
      ),
  });
}

import { readTime } from "../api/times";
import { getBaseName } from "../files/file-names";
import type { SourceLine } from "../source";
import type { Format } from "./format";

interface IndexEntry extends SourceLine {
  requestFile: string;
  responseFile: string;
  sessionHint: string | null;
  time: number | null;
}

/**
 * The folder that Claude Code writes with `OTEL_LOG_RAW_API_BODIES`. Each body is a separate file, which the `jsonl` format
 * reads. This format reads `index.jsonl`, and uses it to pair the bodies and to give them a time and a session.
 */
export const claudeCode: Format = {
  id: "claude-code",
  name: "Claude Code raw bodies",
  cannotProve: [
    "Claude Code masks thinking text and logs no errors, so an edit to that text or a rejected request cannot be seen.",
  ],
  recognises: ({ node }) => node.any("request_file", "response_file").isString,
  open({ collector }) {
    let entries: IndexEntry[] = [];
    return {
      read({ node, source, line }) {
        const entry = {
          requestFile: getBaseName(node.get("request_file").string() ?? ""),
          responseFile: getBaseName(node.get("response_file").string() ?? ""),
          sessionHint: node.get("session_id").string(),
          time: readTime(node.get("timestamp")),
        };
        collector.budget.hold(512 + 2 * JSON.stringify(entry).length);
        source.supports = true;
        entries.push({ ...entry, source, line });
      },
      endFile(source, isIntact) {
        if (!isIntact) entries = entries.filter((entry) => entry.source !== source);
      },
      finish() {
        for (const entry of entries) {
          const draft = collector.files.findRequest(entry.requestFile);
          if (!draft) {
            collector.addProblem(entry, "The request file that this line names is not in the import. Import the whole folder.");
            continue;
          }
          draft.startedAt = entry.time;
          draft.sessionHint ??= entry.sessionHint;
          draft.answer = collector.files.takeResponse(entry.responseFile) ?? draft.answer;
          draft.format = claudeCode.id;
        }
        // The index omits failed requests, so those are recognised by their file names.
        if (entries.length > 0)
          for (const draft of collector.files.findRequestsByName(/\.request\.json$/)) draft.format = claudeCode.id;
      },
    };
  },
};

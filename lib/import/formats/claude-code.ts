import { readTime } from "../api/times";
import { baseName } from "../files/file-names";
import type { SourceLine } from "../source";
import type { Format } from "./format";

interface IndexEntry extends SourceLine {
  requestFile: string;
  responseFile: string;
  sessionHint: string | null;
  time: number | null;
}

/** Each body is a file of its own, which our own format reads. This reads the `index.jsonl` that pairs them. */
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
          requestFile: baseName(node.get("request_file").string() ?? ""),
          responseFile: baseName(node.get("response_file").string() ?? ""),
          sessionHint: node.get("session_id").string(),
          time: readTime(node.get("timestamp")),
        };
        collector.budget.hold(512 + 2 * JSON.stringify(entry).length);
        source.supports = true;
        entries.push({ ...entry, source, line });
      },
      endFile(source, sound) {
        if (!sound) entries = entries.filter((entry) => entry.source !== source);
      },
      finish() {
        for (const entry of entries) {
          const draft = collector.files.request(entry.requestFile);
          if (!draft) {
            collector.problem(entry, "The request file that this line names is not in the import. Import the whole folder.");
            continue;
          }
          draft.startedAt = entry.time;
          draft.sessionHint ??= entry.sessionHint;
          draft.answer = collector.files.takeResponse(entry.responseFile) ?? draft.answer;
          draft.format = claudeCode.id;
        }
        // The index leaves out the requests that failed.
        if (entries.length > 0)
          for (const draft of collector.files.requestsNamed(/\.request\.json$/)) draft.format = claudeCode.id;
      },
    };
  },
};

import { ABSENT, type JsonNode } from "@/lib/json/node";
import { mayBeClaude } from "@/lib/model/api-route";
import { readTime } from "../api/times";
import type { Answer, DraftRequest } from "../call";
import { getBaseName } from "../files/file-names";
import type { SourceLine } from "../source";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

/** An invocation whose input or output was too large for its log record, so that Bedrock wrote it to a separate file. */
interface SplitInvocation extends SourceLine {
  facts: Pick<DraftRequest, "format" | "url" | "model" | "startedAt">;
  draft: DraftRequest | null;
  answer: Answer | null;
  inputFile: string | null;
  outputFile: string | null;
}

const STATUSES = new Map([
  ["ValidationException", 400],
  ["AccessDeniedException", 403],
  ["ResourceNotFoundException", 404],
  ["ThrottlingException", 429],
]);

function readFileName(path: JsonNode): string | null {
  return path.isString ? getBaseName(path.string() ?? "") : null;
}

/** Bedrock's model invocation log, from CloudWatch or S3. Bodies in separate files are joined in `finish`. */
export const bedrockLog: Format = {
  id: "bedrock-log",
  name: "Bedrock invocation log",
  cannotProve: ["Bedrock logs the code of an error but not its text, so the block that a 400 names cannot be seen."],
  recognises: ({ node }) => node.get("schemaType").string() === "ModelInvocationLog",
  open(reading) {
    const { collector } = reading;
    let splits: SplitInvocation[] = [];
    return {
      read({ node, source, line }) {
        const model = node.get("modelId").string() ?? "";
        if (!mayBeClaude(model)) return collector.passOver({ source, line }, null);
        const region = /^[\w-]{1,40}$/.exec(node.get("region").string() ?? "")?.[0] ?? "unknown";
        const url = `https://bedrock-runtime.${region}.amazonaws.com/`;
        const facts = { format: bedrockLog.id, url, model, startedAt: readTime(node.get("timestamp")) };
        const errorCode = node.get("errorCode").string();
        const output = node.get("output", "outputBodyJson");
        const answer = collector.storeResponse({
          status: errorCode && !output.exists ? (STATUSES.get(errorCode) ?? 500) : null,
          id: node.get("requestId").string(),
          body: output.or(errorCode ? node.get("errorCode") : ABSENT),
        });
        const input = node.get("input", "inputBodyJson");
        const inputFile = input.exists ? null : readFileName(node.get("input", "inputBodyS3Path"));
        const outputFile = readFileName(node.get("output", "outputBodyS3Path"));
        if (!input.exists && inputFile === null)
          return collector.addProblem(
            { source, line },
            "This invocation was logged without its input. Turn on the delivery of text data.",
          );

        const draft = input.exists ? readHttpCall({ source, line }, { ...facts, body: input, response: null }, reading) : null;
        if (draft) draft.answer = answer;
        if (inputFile === null && outputFile === null) return;
        collector.budget.hold(512 + 2 * JSON.stringify([facts, inputFile, outputFile]).length);
        source.supports = true;
        splits.push({ source, line, facts, draft, answer, inputFile, outputFile });
      },
      endFile(source, isIntact) {
        if (!isIntact) splits = splits.filter((split) => split.source !== source);
      },
      finish() {
        for (const split of splits) {
          const draft = split.inputFile === null ? split.draft : collector.files.findRequest(split.inputFile);
          const answer = split.outputFile === null ? split.answer : collector.files.takeResponse(split.outputFile);
          if (draft) Object.assign(draft, split.facts, { answer: answer ?? split.answer });
          if (draft === undefined || answer === undefined)
            collector.addProblem(
              split,
              `This invocation's ${draft ? "output" : "input"} is over 100 KB, so Bedrock saved it in another file. Import the log with its data folder.`,
            );
        }
      },
    };
  },
};

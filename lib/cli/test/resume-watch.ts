import { asObject, type JsonObject } from "@/lib/base/json";
import { getMessages, isThinking, toBlocks } from "@/lib/model/blocks";
import { readSignature } from "@/lib/simulator/signatures";

const listSignatures = ({ content }: JsonObject): unknown[] =>
  toBlocks(content)
    .filter(isThinking)
    .map((block) => readSignature(asObject(block)));

/** Notices when one process sends back thinking that another process received. The conversation must have been saved and loaded. */
export class ResumeWatch {
  hasResumed = false;
  private readonly processBySignature = new Map<unknown, string>();

  /** `processId` is the value of the header with which a start-up hook marks its calls. */
  observe(request: JsonObject, reply: JsonObject, processId: string): void {
    const sentBack = getMessages(request).flatMap(listSignatures);
    this.hasResumed ||= sentBack.some((signature) => (this.processBySignature.get(signature) ?? processId) !== processId);
    for (const signature of listSignatures(reply)) this.processBySignature.set(signature, processId);
  }
}

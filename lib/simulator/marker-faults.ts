import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { collectObjects, formatBlockPath, getMessages, isThinking, toBlocks } from "@/lib/model/blocks";
import { isBlankText } from "@/lib/model/canonical";
import { getContentBlocks } from "./conversation";
import { SimulatedApiError, throwFirstFault } from "./refusal";

/** Refuses the cache markers that the API refuses: more than four, in the wrong order, or on a block that takes none. */

const MAX_MARKERS = 4;

/** A tool, a system block or a block of a message, with the objects in it that have `cache_control`, itself included. */
interface MarkedPart {
  path: string;
  part: JsonObject;
  marked: JsonObject[];
}

const readTtl = ({ cache_control }: JsonObject): Json => asObject(cache_control).ttl ?? "5m";

function readPart(value: Json, path: string): MarkedPart {
  return { path, part: asObject(value), marked: collectObjects(value).filter(({ cache_control }) => isObject(cache_control)) };
}

/** Lists the parts in the order of the prompt. */
function listParts(body: JsonObject): MarkedPart[] {
  return [
    ...asArray(body.tools).map((tool, index) => readPart(tool, `tools.${index}`)),
    ...toBlocks(body.system).map((block, index) => readPart(block, `system.${index}`)),
    ...getMessages(body).flatMap((message, messageIndex) =>
      getContentBlocks(message).map((block, index) => readPart(block, formatBlockPath(messageIndex, index))),
    ),
  ];
}

function checkCount(count: number, isInThread: boolean): void {
  if (count <= MAX_MARKERS) return;
  const limit = `maximum of ${MAX_MARKERS} blocks with cache_control may be provided`;
  if (!isInThread) throw new SimulatedApiError(`A ${limit}. Found ${count}.`);
  throw new SimulatedApiError(`thread: a ${limit} when \`thread\` is set. Found ${count}.`, {
    code: "thread_unsupported_request",
    unsupported: "cache_control",
  });
}

/** For a thread's continuation, `body` must have the thread's `system` and `tools`, and only the new messages. */
export function checkCacheMarkers(body: JsonObject): void {
  const parts = listParts(body);
  const isAutomatic = isObject(body.cache_control);
  const markers = parts.flatMap(({ path, marked }) => marked.map((owner) => ({ path: `${path}.`, ttl: readTtl(owner) })));
  if (isAutomatic) markers.push({ path: "", ttl: readTtl(body) });
  checkCount(markers.length, isObject(body.thread));

  // The top-level marker lands on this part.
  const last = parts.findLast(({ part }) => !isThinking(part) && !isBlankText(part));
  const misordered = markers.find(({ ttl }, index) => ttl === "1h" && markers[index - 1]?.ttl === "5m");
  throwFirstFault([
    ...parts.flatMap(({ path, part, marked }) => [
      marked.some(({ type, text }) => type === "text" && text === "") &&
        `${path}.text: cache_control cannot be set for empty text blocks`,
      part.type === "tool_result" &&
        marked.length > 1 &&
        `${path}: cache_control may not be specified within \`tool_result.content\`. Instead, place it directly on \`tool_result\`.`,
    ]),
    isAutomatic &&
      isObject(last?.part.cache_control) &&
      readTtl(last.part) !== readTtl(body) &&
      `${last.path}.cache_control.ttl: the last block's ttl must be that of the top-level cache_control.`,
    misordered &&
      `${misordered.path}cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block. Note that blocks are processed in the following order: \`tools\`, \`system\`, \`messages\`.`,
  ]);
}

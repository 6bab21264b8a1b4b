import { messagesUpTo } from "@/lib/analysis/read/history";
import { traitsOf } from "@/lib/analysis/read/message-traits";
import { wasConverse } from "@/lib/model/api-route";
import { blockPath } from "@/lib/model/blocks";
import type { FixStep } from "../fix-steps";
import { defineRefusalCheck } from "../refusal-check";
import type { Subject } from "../rule";

/** The import turns a Converse `cachePoint` into `cache_control` on the block before it, so one check serves both APIs. */

const sayWhere = ({ exchange }: Subject): string =>
  wasConverse(exchange) ? "A cachePoint stands right after a reasoning block" : "A thinking block has cache_control";

function removeMarkers({ exchange }: Subject): FixStep[] {
  return messagesUpTo(exchange.history).flatMap(({ blocks }, messageIndex) =>
    blocks.flatMap((block): FixStep[] =>
      block.kind === "thinking" && block.cacheMarked
        ? [{ do: "remove", path: `${blockPath(messageIndex, block.contentIndex)}.cache_control` }]
        : [],
    ),
  );
}

export default defineRefusalCheck({
  title: "A cache marker on a thinking block",
  checkName: "Cache markers",
  severity: "lint",
  refusal: /cache ?point.{0,40}after.{0,20}reasoning|thinking\.cache_control|cache_control.{0,40}thinking block/i,
  detect({ exchange }, { refused }) {
    const path = traitsOf(exchange.history).markedThinking ?? null;
    return (path !== null || refused) && { path };
  },
  say: sayWhere,
  sayAccepted: sayWhere,
  fix: (subject) =>
    wasConverse(subject.exchange)
      ? {
          advice:
            "Put the cachePoint before the reasoning block, or after a later block that is not reasoning. Moving it is no edit. Keep the reasoning block where it is.",
        }
      : {
          advice:
            "Put cache_control on a block before the thinking block, or on a later block that is not thinking. Moving it is no edit. Keep the thinking block where it is.",
          steps: removeMarkers(subject),
        },
});

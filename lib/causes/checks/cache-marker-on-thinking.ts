import { listMessages } from "@/lib/analysis/read/history/walks";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { wasConverse } from "@/lib/log/format-traits";
import { formatBlockPath } from "@/lib/model/blocks";
import type { FixStep } from "../fix-steps";
import { defineRefusalCheck } from "../refusal-check";
import type { Subject } from "../rule";

/** The Converse reader turns a `cachePoint` into `cache_control` on the block before it, so one check covers both APIs. */

const sayWhere = ({ exchange }: Subject): string =>
  wasConverse(exchange) ? "A cachePoint comes right after a reasoning block" : "A thinking block has cache_control";

function removeMarkers({ exchange }: Subject): FixStep[] {
  return listMessages(exchange.history).flatMap(({ blocks }, messageIndex) =>
    blocks.flatMap((block): FixStep[] =>
      block.kind === "thinking" && block.cache.marker !== null
        ? [{ do: "remove", path: `${formatBlockPath(messageIndex, block.contentIndex)}.cache_control` }]
        : [],
    ),
  );
}

export default defineRefusalCheck({
  title: "A thinking block has a cache marker",
  checkName: "Cache markers on thinking",
  severity: "lint",
  refusal: /cache ?point.{0,40}after.{0,20}reasoning|thinking\.cache_control|cache_control.{0,40}thinking block/i,
  detect({ exchange }, { refused }) {
    const path = getTraits(exchange.history).markedThinking ?? null;
    return (path !== null || refused) && { path };
  },
  say: sayWhere,
  sayAccepted: sayWhere,
  fix: (subject) =>
    wasConverse(subject.exchange)
      ? {
          advice:
            "Put the cachePoint before the reasoning block, or after a later block that is not reasoning. Moving a marker does not affect thinking. Keep the reasoning block where it is.",
        }
      : {
          advice:
            "Put cache_control on a block before the thinking block, or on a later block that is not thinking. Moving a marker does not affect thinking. Keep the thinking block where it is.",
          steps: removeMarkers(subject),
        },
});

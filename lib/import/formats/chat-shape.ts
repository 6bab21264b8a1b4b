import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import type { FormatFacts } from "./format";

/** A form of body, which any container can hold. `chat-call.ts` reads it. */
export const chatShape: FormatFacts = {
  id: CHAT_SHAPE_FORMAT,
  name: "Claude in OpenAI's chat shape",
  cannotProve: [
    "OpenAI's chat shape does not keep the order of a reply's blocks, and the gateway translates each request, so an edit that the gateway makes cannot be seen.",
    "Requests in the chat shape are stored, shown and exported in the Messages API's shape. The paths in findings and fixes are those of the body that the client sent.",
  ],
  omissions: [
    {
      mark: "lossy",
      advice:
        "No thinking counts as valid in the chat shape alone. Log the gateway's upstream side too, by pointing its address for Claude at `prefixscope record`, and import both logs together. If the gateway is not yours, call its /v1/messages route and log that.",
    },
    {
      mark: "signatures",
      advice:
        "These chat completions carry no signed thinking, so the client has none to send back, and Claude loses its thinking at every turn. Use the Messages API, or a gateway that returns `thinking_blocks` or `reasoning_details`.",
    },
  ],
};

import type { Format } from "./format";

/** The request and result lines of Message Batches, which `BatchJoin` pairs by `custom_id`. */
export const messageBatches: Format = {
  id: "message-batches",
  name: "Message Batches",
  cannotProve: [],
  recognises: ({ node }) => node.has("custom_id") && (node.has("params") || node.get("result").has("type")),
  open: ({ batches }) => ({
    read(found) {
      if (found.node.has("params")) batches.addRequest(found, found.node, { format: messageBatches.id }, null);
      if (found.node.has("result")) batches.addResult(found, found.node, null);
    },
  }),
};

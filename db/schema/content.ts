import { index, pgTable } from "drizzle-orm/pg-core";
import { exactText, hashText } from "../columns";

/** Each distinct message, system prompt, tool list, set of parameters and response body, as JSON text under its hash. */
export const contents = pgTable("contents", {
  hash: hashText("hash").primaryKey(),
  text: exactText("text").notNull(),
});

/**
 * Lists of messages, as linked lists that share their beginnings: a node is one message and the node before it. So a request
 * that resends a history adds only its new messages. If a node is stored, so are its message and all its ancestors.
 */
export const messageNodes = pgTable(
  "message_nodes",
  {
    hash: hashText("hash").primaryKey(),
    parent: hashText("parent"),
    message: hashText("message").notNull(),
  },
  (table) => [index("message_nodes_parent").on(table.parent), index("message_nodes_message").on(table.message)],
);

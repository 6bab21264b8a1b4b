import type { Agent } from "./conversation";
import { jsonLines, read } from "./read";
import { callsOf } from "./traces";
import { type Gateway, toChatRecord } from "./writers/chat-shape";

/** An agent's calls as a gateway's client logs them, in records that a test may edit. */
// biome-ignore lint/suspicious/noExplicitAny: tests edit the records freely.
export const chatRecordsOf = (agent: Agent, gateway: Gateway = "litellm"): any[] =>
  structuredClone(callsOf(agent).map((call) => toChatRecord(call, gateway)));

export const readRecords = (records: unknown[]) => read(jsonLines(records));

export const readAsChat = (agent: Agent, gateway?: Gateway) => readRecords(chatRecordsOf(agent, gateway));

export const assistantMessagesOf = (records) =>
  records.flatMap(({ request }) => request.body.messages.filter(({ role }) => role === "assistant"));

export const repliesOf = (records) => records.map(({ response }) => response.body.choices[0].message);

// biome-ignore-all lint/suspicious/noExplicitAny: a gateway edits requests freely.
import type { Agent } from "./conversation";

/** Ids and signatures as long as the API's, as only those are taken to stand for one call. */
export const issued = (log: string) =>
  log.replace(/\b(msg|toolu)_(\d{4})/g, "$1_01synthetic0000000000$2").replace(/c2lnbmF0dXJl_/g, "c2lnbmF0dXJl".repeat(4));

export const GATEWAY = "https://gateway.example/v1/messages";
export const API = "https://api.anthropic.com/v1/messages";

/** The agent's calls as it sent them to a gateway, and as that sent them on a moment later, after `change`. */
export function bothSides(
  agent: Agent,
  change: (body: any, n: number, record: any) => unknown = () => {},
  urls = [GATEWAY, API],
) {
  const side = (url: string | undefined, edit: (record: any, n: number) => unknown) =>
    agent.log.records.map((original, n) => {
      const record = JSON.parse(issued(JSON.stringify(original)));
      record.request.url = url;
      edit(record, n);
      return record;
    });
  return {
    client: side(urls[0], () => {}),
    upstream: side(urls[1], (record, n) => {
      record.timestamp = new Date(Date.parse(record.timestamp) + 20).toISOString();
      change(record.request.body, n, record);
    }),
  };
}

/** What a gateway does that stamps each request. */
export const stamp = (body: any, n: number) => body.system.push({ type: "text", text: `Request ${n} through the gateway.` });

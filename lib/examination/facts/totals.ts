import { type Examination, isSynthetic } from "@/lib/engine";

/** The counts that a headline tells. Those of a log are the sums over its parts. */
export interface Tally {
  conversations: number;
  syntheticConversations: number;
  requests: number;
  /** The requests that have a parent. */
  linkedRequests: number;
  /** The 400s that are known to have nothing to do with thinking. */
  unrelated400s: number;
  blocks: number;
  replayedBlocks: number;
  /** The replayed blocks that have the verdict `unknown` on some request. */
  unknownBlocks: number;
  /** The verdicts that the API's reports bear out. */
  agreements: number;
}

export function tallyOf({ conversations, requests, timeline }: Examination): Tally {
  const replayed = timeline.tracks.filter(({ runs }) => runs.length > 0);
  return {
    conversations: conversations.length,
    syntheticConversations: conversations.filter(isSynthetic).length,
    requests: requests.length,
    linkedRequests: requests.filter(({ link }) => link).length,
    unrelated400s: requests.filter(({ exchange }) => exchange.refused && exchange.error?.unrelated).length,
    blocks: timeline.tracks.length,
    replayedBlocks: replayed.length,
    unknownBlocks: replayed.filter(({ runs }) => runs.some(({ verdict }) => verdict === "unknown")).length,
    agreements: timeline.agreement.agreed,
  };
}

export function addTallies(a: Tally, b: Tally): Tally {
  const sum = { ...a };
  for (const count of Object.keys(sum) as (keyof Tally)[]) sum[count] += b[count];
  return sum;
}

/** A log with any real call is no synthetic run. */
export const isAllSimulated = ({ conversations, syntheticConversations }: Tally): boolean =>
  conversations > 0 && syntheticConversations === conversations;

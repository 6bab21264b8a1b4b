import type { Tx } from "@/db/connection";
import { DisjointSets } from "@/lib/base/disjoint-sets";
import type { Hash } from "@/lib/base/hash";
import { remembered, sumOf } from "@/lib/base/maps";
import type { LoggedRequest } from "@/lib/log/log";
import type { Relatives } from "./relatives";
import { FULL_SESSION_REQUESTS, findLatestParts, measureSessions } from "./session-parts";

/**
 * Decides which session each fresh request goes to. Two things join requests. A link, such as a replayed reply, always does, so
 * no conversation is ever cut. A shared session id does only while the result has at most 1,000 requests, because an id such as
 * "prod" is shared by all calls for ever.
 *
 * If session A has 1,000 requests with the id "prod", a new conversation with that id begins session B, and the next turn of a
 * conversation in A still goes to A. Sessions never shrink, so the id never joins A and B later. A stops growing once its
 * conversations end, and retention can then delete it.
 */

/** Fresh requests and the stored sessions that they belong with, which become one session. */
export interface Family {
  fresh: LoggedRequest[];
  sessionIds: string[];
}

export interface SessionPlan {
  families: Family[];
  /** The sessions among which an id is divided, the latest last. Each is a family's, or a stored one that gains nothing. */
  parts: { idKey: Hash; home: Family | string }[];
}

/** Families that session ids have joined. */
interface Union {
  families: Family[];
  size: number;
}

function joinByLinks(fresh: LoggedRequest[], relatives: Relatives): Family[] {
  const isFresh = new Set(fresh);
  const sets = new DisjointSets<LoggedRequest | string>();
  const members = new Set<LoggedRequest | string>(fresh);
  for (const group of relatives.grouping.linkedGroups) {
    const first = group.find((request) => isFresh.has(request));
    if (!first) continue;
    for (const request of group) {
      const sessionId = relatives.sessionOf.get(request);
      sets.join(first, request);
      if (sessionId === undefined) continue;
      sets.join(first, sessionId);
      members.add(sessionId);
    }
  }
  return sets.partition([...members]).map((family) => ({
    fresh: family.filter((member) => typeof member !== "string"),
    sessionIds: family.filter((member) => typeof member === "string"),
  }));
}

/**
 * For each id of a fresh request that several families have, those families: the stored ones, with the id's latest part last, and
 * then the new ones. A stored session that no fresh request links to is a family of its own here.
 */
async function findIdSharers(tx: Tx, linked: Family[], { grouping, sessionOf }: Relatives): Promise<Map<Hash, Family[]>> {
  const bySession = new Map(linked.flatMap((family) => family.sessionIds.map((id) => [id, family] as const)));
  const familyOf = (id: string): Family => remembered(bySession, id, () => ({ fresh: [], sessionIds: [id] }));
  const byKey = new Map<Hash, Set<Family>>();
  for (const family of linked) {
    for (const key of family.fresh.flatMap(grouping.sessionKeys)) remembered(byKey, key, () => new Set()).add(family);
  }
  for (const [request, sessionId] of byKey.size > 0 ? sessionOf : []) {
    for (const key of grouping.sessionKeys(request)) byKey.get(key)?.add(familyOf(sessionId));
  }
  const shared = new Map([...byKey].filter(([, families]) => families.size > 1));
  // The requests that were loaded for an id are its latest few, and all of those may belong to an earlier part.
  const latestParts = shared.size > 0 ? await findLatestParts(tx, [...shared.keys()]) : new Map<Hash, string>();
  return new Map(
    [...shared].map(([key, families]) => {
      const latestId = latestParts.get(key);
      const latest = latestId === undefined ? [] : [familyOf(latestId)];
      const stored = [...families].filter((family) => family.sessionIds.length > 0 && !latest.includes(family));
      return [key, [...stored, ...latest, ...[...families].filter(({ sessionIds }) => sessionIds.length === 0)]];
    }),
  );
}

/** Joins each family to the one before it, if both fit into one session. */
function joinWhileRoom(families: Family[], unionOf: (family: Family) => Union, unions: Map<Family, Union>): void {
  let open: Union | undefined;
  for (const family of families) {
    const next = unionOf(family);
    if (!open || open === next || open.size + next.size > FULL_SESSION_REQUESTS) {
      open = next;
      continue;
    }
    open.size += next.size;
    open.families.push(...next.families);
    for (const joined of next.families) unions.set(joined, open);
  }
}

export async function planSessions(tx: Tx, fresh: LoggedRequest[], relatives: Relatives): Promise<SessionPlan> {
  const linked = joinByLinks(fresh, relatives);
  const sharers = await findIdSharers(tx, linked, relatives);
  if (sharers.size === 0) return { families: linked, parts: [] };

  const storedIds = [...sharers.values()].flat().flatMap(({ sessionIds }) => sessionIds);
  const sizes = await measureSessions(tx, storedIds);
  const unions = new Map<Family, Union>();
  const unionOf = (family: Family): Union =>
    remembered(unions, family, () => ({
      families: [family],
      size: family.fresh.length + sumOf(family.sessionIds, (id) => sizes.get(id) ?? 0),
    }));
  for (const families of sharers.values()) joinWhileRoom(families, unionOf, unions);

  // Only a union with a fresh request is written. Stored sessions that gain nothing stay as they are.
  const written = new Map<Union, Family>();
  for (const union of linked.map(unionOf)) {
    remembered(written, union, () => ({
      fresh: union.families.flatMap((family) => family.fresh),
      sessionIds: union.families.flatMap((family) => family.sessionIds),
    }));
  }
  const parts = [...sharers].flatMap(([idKey, families]) => {
    const homes = new Set(families.flatMap<Family | string>((family) => written.get(unionOf(family)) ?? family.sessionIds));
    return homes.size > 1 ? [...homes].map((home) => ({ idKey, home })) : [];
  });
  return { families: [...written.values()], parts };
}

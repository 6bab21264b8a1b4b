import type { Tx } from "@/db/connection";
import { DisjointSets } from "@/lib/base/disjoint-sets";
import type { Hash } from "@/lib/base/hash";
import { getOrCreate, sumBy } from "@/lib/base/maps";
import type { LoggedRequest } from "@/lib/log/log";
import type { Relatives } from "./relatives";
import { FULL_SESSION_REQUESTS, findLatestParts, measureSessions } from "./session-parts";

/**
 * Decides which session each fresh request goes to. Two things join requests. A link, such as a replayed reply, always does, so
 * no conversation is ever cut. A session id from the log does only while the result has at most 1,000 requests, because an id
 * such as "prod" is shared by all calls for ever. The sessions among which such an id is divided are its *parts*.
 *
 * If session A has 1,000 requests with the id "prod", a new conversation with that id begins session B, and the next turn of a
 * conversation in A still goes to A. Sessions never shrink, so the id never joins A and B later. A stops growing once its
 * conversations end, and retention can then delete it.
 */

/** Fresh requests and the stored sessions that they join. No stored session means a new one, and several mean a merge. */
export interface PlannedSession {
  fresh: LoggedRequest[];
  storedIds: string[];
}

export interface SessionPlan {
  sessions: PlannedSession[];
  /**
   * The sessions of each logged session id that has several, the latest last. A string names a stored session that gains no
   * request.
   */
  parts: { idKey: Hash; session: PlannedSession | string }[];
}

/** Planned sessions that shared session ids have joined. */
interface Union {
  members: PlannedSession[];
  requestCount: number;
}

/** The plan as it would be if only links joined requests. */
function planByLinks(fresh: LoggedRequest[], relatives: Relatives): PlannedSession[] {
  const freshSet = new Set(fresh);
  // An element is a request, or the id of a stored session.
  const sets = new DisjointSets<LoggedRequest | string>();
  const elements = new Set<LoggedRequest | string>(fresh);
  for (const group of relatives.grouping.linkedGroups) {
    const firstFresh = group.find((request) => freshSet.has(request));
    if (!firstFresh) continue;
    for (const request of group) {
      sets.join(firstFresh, request);
      const storedId = relatives.sessionIds.get(request);
      if (storedId === undefined) continue;
      sets.join(firstFresh, storedId);
      elements.add(storedId);
    }
  }
  return sets.partition([...elements]).map((joined) => ({
    fresh: joined.filter((element) => typeof element !== "string"),
    storedIds: joined.filter((element) => typeof element === "string"),
  }));
}

/**
 * Finds the session ids of fresh requests that several planned or stored sessions share. For each it returns those sessions in
 * the order in which to join them: the stored ones, ending with the id's latest part, and then the new ones. A stored session
 * that no fresh request links to appears as a planned session without fresh requests.
 */
async function findSharedIds(tx: Tx, linked: PlannedSession[], relatives: Relatives): Promise<Map<Hash, PlannedSession[]>> {
  const { grouping, sessionIds } = relatives;
  const byStoredId = new Map(linked.flatMap((planned) => planned.storedIds.map((id) => [id, planned] as const)));
  const getPlanned = (id: string): PlannedSession => getOrCreate(byStoredId, id, () => ({ fresh: [], storedIds: [id] }));

  const byIdKey = new Map<Hash, Set<PlannedSession>>();
  for (const planned of linked) {
    for (const idKey of planned.fresh.flatMap(grouping.sessionKeys)) getOrCreate(byIdKey, idKey, () => new Set()).add(planned);
  }
  if (byIdKey.size === 0) return new Map();
  for (const [request, storedId] of sessionIds) {
    for (const idKey of grouping.sessionKeys(request)) byIdKey.get(idKey)?.add(getPlanned(storedId));
  }
  const shared = new Map([...byIdKey].filter(([, sharers]) => sharers.size > 1));
  if (shared.size === 0) return new Map();

  // Only an id's latest few requests were loaded, and they may all be in an earlier part. So ask which part is the latest.
  const latestParts = await findLatestParts(tx, [...shared.keys()]);
  const ordered = new Map<Hash, PlannedSession[]>();
  for (const [idKey, sharers] of shared) {
    const latestId = latestParts.get(idKey);
    const latest = latestId === undefined ? [] : [getPlanned(latestId)];
    const earlier = [...sharers].filter((planned) => planned.storedIds.length > 0 && !latest.includes(planned));
    const unstored = [...sharers].filter((planned) => planned.storedIds.length === 0);
    ordered.set(idKey, [...earlier, ...latest, ...unstored]);
  }
  return ordered;
}

/** Tracks which planned sessions have been joined. Each starts in a union by itself. */
class Unions {
  private readonly byMember = new Map<PlannedSession, Union>();

  constructor(private readonly storedSizes: Map<string, number>) {}

  get(planned: PlannedSession): Union {
    return getOrCreate(this.byMember, planned, () => ({
      members: [planned],
      requestCount: planned.fresh.length + sumBy(planned.storedIds, (id) => this.storedSizes.get(id) ?? 0),
    }));
  }

  /** Joins each session to those before it while they fit together: sizes of 600, 300, 200 and 100 become 900 and 300. */
  joinWhileTheyFit(sharers: PlannedSession[]): void {
    let current: Union | undefined;
    for (const planned of sharers) {
      const next = this.get(planned);
      if (!current || current === next || current.requestCount + next.requestCount > FULL_SESSION_REQUESTS) {
        current = next;
        continue;
      }
      current.requestCount += next.requestCount;
      current.members.push(...next.members);
      for (const member of next.members) this.byMember.set(member, current);
    }
  }
}

export async function planSessions(tx: Tx, fresh: LoggedRequest[], relatives: Relatives): Promise<SessionPlan> {
  const linked = planByLinks(fresh, relatives);
  const sharedIds = await findSharedIds(tx, linked, relatives);
  if (sharedIds.size === 0) return { sessions: linked, parts: [] };

  const storedIds = [...sharedIds.values()].flat().flatMap((planned) => planned.storedIds);
  const unions = new Unions(await measureSessions(tx, storedIds));
  for (const sharers of sharedIds.values()) unions.joinWhileTheyFit(sharers);

  // Only a union with a fresh request enters the plan. Stored sessions that gain nothing stay as they are.
  const sessionsByUnion = new Map<Union, PlannedSession>();
  for (const union of new Set(linked.map((planned) => unions.get(planned)))) {
    sessionsByUnion.set(union, {
      fresh: union.members.flatMap((member) => member.fresh),
      storedIds: union.members.flatMap((member) => member.storedIds),
    });
  }
  const parts = [...sharedIds].flatMap(([idKey, sharers]) => {
    const destinations = new Set(
      sharers.flatMap<PlannedSession | string>((planned) => sessionsByUnion.get(unions.get(planned)) ?? planned.storedIds),
    );
    return destinations.size > 1 ? [...destinations].map((session) => ({ idKey, session })) : [];
  });
  return { sessions: [...sessionsByUnion.values()], parts };
}

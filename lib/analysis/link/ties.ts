import { DisjointSets } from "@/lib/base/disjoint-sets";
import { computeHash, type Hash } from "@/lib/base/hash";

/**
 * A union-find whose members are joined through keys. A member that seeks a key is joined to all that offer or seek the key, in
 * whichever order they come. Members that only offer a key stay apart: a thousand replies that say "Done." are unrelated until
 * some turn looks for that text.
 */
export class Ties<Member extends object> {
  private readonly sets = new DisjointSets<Member>();
  /** Both maps use the key's hash, because a signature can be kilobytes long. Most keys are offered once, and need no array. */
  private readonly offers = new Map<Hash, Member | Member[]>();
  private readonly firstSeekers = new Map<Hash, Member>();

  join(a: Member, b: Member): void {
    this.sets.join(a, b);
  }

  offer(key: string, member: Member): void {
    const hash = computeHash(key);
    const earlier = this.offers.get(hash);
    if (Array.isArray(earlier)) earlier.push(member);
    else this.offers.set(hash, earlier ? [earlier, member] : member);
    this.joinSeeker(hash, member);
  }

  /** Like `offer`, but the offer is not remembered. Use it once all members that seek the key have done so. */
  offerOnce(key: string, member: Member): void {
    this.joinSeeker(computeHash(key), member);
  }

  seek(key: string, member: Member): void {
    const hash = computeHash(key);
    if (this.joinSeeker(hash, member)) return;
    this.firstSeekers.set(hash, member);
    for (const other of this.listOfferers(hash)) this.join(other, member);
  }

  /** The members that have offered the key with this hash, in order. */
  listOfferers(keyHash: Hash): Member[] {
    const known = this.offers.get(keyHash) ?? [];
    return Array.isArray(known) ? known : [known];
  }

  partition(members: Member[]): Member[][] {
    return this.sets.partition(members);
  }

  private joinSeeker(hash: Hash, member: Member): boolean {
    const seeker = this.firstSeekers.get(hash);
    if (seeker) this.join(member, seeker);
    return seeker !== undefined;
  }
}

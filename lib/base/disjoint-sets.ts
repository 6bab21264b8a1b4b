import { groupBy } from "./maps";

/** Union-find with path compression. A member that was never joined is a set of its own. */
export class DisjointSets<Member> {
  private readonly parents = new Map<Member, Member>();

  join(a: Member, b: Member): void {
    const rootA = this.findRoot(a);
    const rootB = this.findRoot(b);
    if (rootA !== rootB) this.parents.set(rootA, rootB);
  }

  /** Groups `members` by set. The groups, and the members in each, keep the order of `members`. */
  partition<Item extends Member>(members: Item[]): Item[][] {
    return [...groupBy(members, (member) => this.findRoot(member)).values()];
  }

  private findRoot(member: Member): Member {
    const path: Member[] = [];
    let root = member;
    for (let parent = this.parents.get(root); parent !== undefined; parent = this.parents.get(root)) {
      path.push(root);
      root = parent;
    }
    for (const step of path) this.parents.set(step, root);
    return root;
  }
}

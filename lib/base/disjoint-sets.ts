import { groupBy } from "./maps";

/** Union-find. */
export class DisjointSets<Member> {
  private readonly parents = new Map<Member, Member>();

  join(a: Member, b: Member): void {
    const [rootA, rootB] = [this.rootOf(a), this.rootOf(b)];
    if (rootA !== rootB) this.parents.set(rootA, rootB);
  }

  /** The sets, and the members in each, in the order given. */
  partition<Some extends Member>(members: Some[]): Some[][] {
    return [...groupBy(members, (member) => this.rootOf(member)).values()];
  }

  private rootOf(member: Member): Member {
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

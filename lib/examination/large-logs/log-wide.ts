import type { OtherFixes } from "@/lib/causes/explain";
import type { LoggedRequest } from "@/lib/log/log";
import { type Examination, withMask } from "../examine";
import { findOtherFixes, fitFixesTo } from "../findings/fix-plan";
import { createMask, findLogSecrets } from "../secrets/log-secrets";
import type { SecretMask } from "../secrets/secret-mask";

/**
 * What one part of a log says about all the others. A password that one conversation redacts must be masked in every other,
 * and each fix must fit the fixes of all conversations, since one client makes them all.
 */
export class LogWideFacts {
  private readonly secrets = new Set<string>();
  private readonly fixes: OtherFixes = { clearsOnServer: false, compactsOnServer: false, asksForSummaries: false };
  private currentMask: SecretMask | undefined;
  /** Counts the facts learnt so far. What was read off a part at an earlier revision is out of date. */
  revision = 0;

  constructor(private first: LoggedRequest | undefined) {}

  get hasSecrets(): boolean {
    return this.secrets.size > 0;
  }

  get mask(): SecretMask {
    this.currentMask ??= createMask(this.secrets, this.first);
    return this.currentMask;
  }

  learnFrom(part: Examination): void {
    this.first ??= part.requests[0]?.exchange.logged;
    for (const secret of findLogSecrets(part, part.conversations.flatMap(part.findingsOf))) {
      if (this.secrets.has(secret)) continue;
      // A copy, since a slice would keep all of a long prompt in memory.
      this.secrets.add(structuredClone(secret));
      this.currentMask = undefined;
      this.revision++;
    }
    const own = findOtherFixes(part);
    for (const fact of Object.keys(own) as (keyof OtherFixes)[]) {
      if (this.fixes[fact] || !own[fact]) continue;
      this.fixes[fact] = true;
      this.revision++;
    }
  }

  /** The part as a piece of the whole log. */
  applyTo(part: Examination, mask: SecretMask): Examination {
    const shown = withMask(part, mask);
    fitFixesTo({ ...this.fixes }, shown);
    return shown;
  }
}

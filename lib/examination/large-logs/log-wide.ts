import type { OtherFixes } from "@/lib/causes/explain";
import type { LoggedRequest } from "@/lib/log/log";
import { type Examination, revealStages } from "../examination";
import { replaceMask } from "../examine";
import { findOtherFixes, setOtherFixes } from "../findings/fix-plan";
import { createMask, findLogSecrets } from "../secrets/log-secrets";
import type { SecretMask } from "../secrets/secret-mask";

/**
 * The facts from one part of a log that affect all the other parts. A password that one conversation redacts must be masked in
 * every conversation, and each fix must be compatible with the fixes of all conversations, because one client makes them all.
 */
export class LogWideFacts {
  private readonly secrets = new Set<string>();
  private readonly fixes: OtherFixes = { clearsOnServer: false, compactsOnServer: false, asksForSummaries: false };
  private currentMask: SecretMask | undefined;
  /** Goes up with each new fact. Anything read from a part at a lower revision is out of date. */
  revision = 0;

  /** The log's first request salts the mask. If none is given, the first part's first request is used. */
  constructor(private first: LoggedRequest | undefined) {}

  get hasSecrets(): boolean {
    return this.secrets.size > 0;
  }

  get mask(): SecretMask {
    this.currentMask ??= createMask(this.secrets, this.first);
    return this.currentMask;
  }

  learnFrom(examination: Examination): void {
    const part = revealStages(examination);
    this.first ??= part.requests[0]?.exchange.logged;
    for (const secret of findLogSecrets(part, part.conversations.flatMap(part.getFindings))) {
      if (this.secrets.has(secret)) continue;
      // Copy the string, because V8 would keep the whole prompt in memory for the sake of a slice of it.
      this.secrets.add(structuredClone(secret));
      this.currentMask = undefined;
      this.revision++;
    }
    const partFixes = findOtherFixes(part);
    for (const fact of Object.keys(partFixes) as (keyof OtherFixes)[]) {
      if (this.fixes[fact] || !partFixes[fact]) continue;
      this.fixes[fact] = true;
      this.revision++;
    }
  }

  /** Returns the part's examination with the whole log's mask and fixes. */
  applyTo(part: Examination, mask: SecretMask): Examination {
    const masked = replaceMask(part, mask);
    setOtherFixes(revealStages(masked), { ...this.fixes });
    return masked;
  }
}

// biome-ignore-all lint/suspicious/noExplicitAny: examples edit requests freely, as faulty agents do.

import type { Severity } from "@/lib/base/vocabulary";
import type { Cause } from "@/lib/protocol/results";
import type { Agent } from "@/test/support/conversation";

export interface Example {
  /** The finding's label, which also names the test. */
  label: string;
  play(): Agent;
  kind?: string;
  path: string | null;
  blocksLost?: number;
  /** The finding's severity, if it differs from the cause's. */
  severity?: Severity;
  /** Other causes that the same log shows. */
  also?: Cause[];
  /** Parts of the fix's advice or snippet, and its beta headers. */
  fix?: string[];
  /** Part of the message. */
  says?: string;
}

export interface Examples {
  finds: Example[];
  /** Near misses, which have no finding of this cause. A check must have one. */
  passes?: Record<string, () => Agent>;
}

export type Catalogue = Partial<Record<Cause, Examples>>;
export type Edit = (body: any) => unknown;

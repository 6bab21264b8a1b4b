import { isHarmful } from "@/lib/base/vocabulary";
import { toExcerpt } from "@/lib/base/words";
import type { FindingDetail, SecretMask } from "@/lib/engine";
import type { FindingView, ShownChange } from "@/lib/protocol/results";
import { type DiffLine, describeMoreChanges, formatDiff } from "./diff-text";
import type { ReportedChange, ReportedChanges, ReportedDetails } from "./report-types";

/** A finding's diff and the API's error, cut to the same size for the terminal and for the JSON report. */

const MAX_CHANGES = 3;
/** The width is modest, because a line that wraps is separated from the `^` marks beneath it. */
const DIFF_SIZE = { places: 3, width: 100 };
const MAX_ERROR_LENGTH = 600;

export interface ChangeLayout extends Pick<ShownChange, "path" | "move"> {
  /** For each place in the change, its old and its new line. Content that only moved has one line. */
  places: DiffLine[][];
  /** Counts the places that are left out. */
  more: string | null;
}

/** Lays out the first changes. `more` counts the rest. */
export function layOutChanges(changes: ShownChange[]): { shown: ChangeLayout[]; more: string | null } {
  return {
    shown: changes
      .slice(0, MAX_CHANGES)
      .map((change) => ({ path: change.path, move: change.move, ...formatDiff(change, DIFF_SIZE) })),
    more: changes.length > MAX_CHANGES ? describeMoreChanges(changes.length, MAX_CHANGES) : null,
  };
}

function reportPlaces({ path, move, places, more }: ChangeLayout): ReportedChange[] {
  const sides = places.map((lines) => ({ was: lines[0]?.text ?? "", now: lines.at(-1)?.text ?? "" }));
  if (move && sides.length === 0) sides.push({ was: "", now: "" });
  return sides.map((side, index) => ({
    path,
    ...side,
    ...(move && { move }),
    ...(more && index === sides.length - 1 && { more }),
  }));
}

function reportChanges(changes: ShownChange[]): ReportedChanges {
  const { shown, more } = layOutChanges(changes);
  return { changes: shown.flatMap(reportPlaces), ...(more && { moreChanges: more }) };
}

/** Every string of the result is masked. */
export function reportDetails(view: FindingView, detail: FindingDetail, mask: SecretMask): ReportedDetails {
  const details: ReportedDetails = reportChanges(detail.listChanges());

  const gateway = view.madeBy === "gateway" ? detail.findGatewayChanges() : null;
  if (gateway?.names.length) details.gateway = { changed: gateway.names, ...reportChanges(gateway.changes) };

  // If there is no diff, the request's own error is the only clue.
  const failed = detail.refusedRequest ?? (details.changes.length === 0 && isHarmful(view) ? detail.request : null);
  if (failed?.error?.message) details.apiError = toExcerpt(mask.text(failed.error.message), MAX_ERROR_LENGTH);
  return details;
}

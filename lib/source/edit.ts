import type { EditedValues } from "@/lib/engine";
import type { Cause } from "@/lib/protocol/results";
import type { CallOrigin } from "@/lib/protocol/source-lead";

/** What the locator knows of a finding. */
export interface SoughtEdit {
  cause: Cause;
  kind: string;
  /** The place in the request, such as `messages.2.content.0` or `tool_choice`. */
  path: string | null;
  /** Empty if the finding changes no content, as with stripped thinking or a refused setting. */
  changes: EditedValues[];
  /** The model that served the request. */
  model: string | null;

  origin?: CallOrigin;
}

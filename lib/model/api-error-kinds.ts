export type ApiErrorKind =
  | "prefix_mismatch"
  | "signature_invalid"
  | "thinking_modified"
  | "signature_missing"
  | "block_binding_refused"
  | "data_retention"
  | "other";

export interface ErrorExplanation {
  kind: ApiErrorKind;
  /** The API's message, freed of gateway wrappings. */
  message: string;
  /** The block that it names, as the API counts. */
  path: string | null;
  /** The closing sentence on what changed, as it came. */
  hint: string | null;
  /** These three hold no text from the log. */
  title: string;
  meaning: string;
  remedy: string;
}

import type { CallCredentials } from "@/lib/credentials/call-credentials";
import type { JsonNode } from "@/lib/json/node";
import type { LoggedRequest, LoggedResponse } from "@/lib/log/log";
import type { MessageNode } from "@/lib/log/message-list";
import type { Body } from "./api/bodies";
import type { Headers } from "./api/headers";
import type { ReplyBody } from "./api/stream";

/** A response as a format's reader finds it in a record, before anything is masked or stored. */
export interface RawResponse {
  /** The HTTP status, or 0 if the connection gave no response. If the log has none, it is inferred from the body. */
  status?: number | null;
  headers?: Headers | null;
  body: Body;
  /** The provider's request id, where the log has it outside the headers. */
  id?: string | null;
  partial?: boolean;
  /** The credentials that the request carried, to be masked where the response quotes them. Set if one record holds both. */
  credentials?: CallCredentials;
}

/**
 * A request as a format's reader finds it in a record. Fields that are left out are taken from the URL, the headers and the
 * body.
 */
export interface ParsedRequest
  extends Partial<Pick<LoggedRequest, "url" | "model" | "startedAt" | "sessionHint" | "tags" | "unlogged" | "caveats">> {
  format: string;
  body: JsonNode;
  headers?: Headers | null;
  endpoint?: LoggedRequest["endpoint"];
  betas?: string[] | null;
  /** Stated by an export: the number of equal requests before this one in its original file. */
  repeat?: number;
  /** Stated by `record` and the wrappers, which know a gateway's alias from calls that this import may not hold. */
  isKnownAsClaude?: boolean;
  /** Replaces the body's messages, for a format that has put them into the content store itself. */
  messages?: MessageNode | null;
}

/** Any HTTP exchange in a log. It need not be a call to Claude. */
export interface HttpCall extends Omit<ParsedRequest, "body"> {
  method?: string | null;
  body: Body;
  response: RawResponse | null;
}

/** A response whose body is in the content store. */
export interface Answer {
  response: LoggedResponse;
  /** The id of the message, or else the provider's request id. */
  id: string | null;
  /** The logger damaged the body, so whatever the API reported in it is lost. */
  unreadable?: boolean;
  /** Set for a chat completion that was logged apart from its request. */
  chatThinking?: ReplyBody["chatThinking"];
}

/** A request whose content is stored. Its keys are made at the end of the import, since a later record may bring its response. */
export interface DraftRequest extends Omit<LoggedRequest, "key" | "openKey" | "response"> {
  answer: Answer | null;
  /** The number of equal requests before this one in its file. Null until it is counted, unless an export states it. */
  repeat: number | null;
}

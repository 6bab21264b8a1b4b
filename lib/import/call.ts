import type { Hash } from "@/lib/base/hash";
import type { CallCredentials } from "@/lib/credentials/call-credentials";
import type { JsonNode } from "@/lib/json/node";
import type { LoggedRequest, LoggedResponse } from "@/lib/log/log";
import type { MessageNode } from "@/lib/log/message-list";
import type { Body } from "./api/bodies";
import type { Headers } from "./api/headers";

/** A response as a format finds it. */
export interface RawResponse {
  /** Where it is not logged, the body decides. 0 is a connection that gave no response. */
  status?: number | null;
  headers?: Headers | null;
  body: Body;
  /** The provider's request id, where the log has it outside the headers. */
  id?: string | null;
  partial?: boolean;
  /** The request's credentials, where the log has request and response in one record. */
  credentials?: CallCredentials;
}

/** A request as a format finds it. What is left out is taken from the URL, the headers and the body. */
export interface ParsedRequest
  extends Partial<Pick<LoggedRequest, "url" | "model" | "startedAt" | "sessionHint" | "tags" | "unlogged" | "caveats">> {
  format: string;
  body: JsonNode;
  headers?: Headers | null;
  endpoint?: LoggedRequest["endpoint"];
  betas?: string[] | null;
  repeat?: number;
  /** From an export: the hash of the masked parameters, and the hash that stands for them in the request's keys. */
  paramHashes?: string[];
  /** The body's messages, where the format has stored them itself. */
  messages?: MessageNode | null;
}

/** Any HTTP exchange of a log, which may be other traffic. */
export interface HttpCall extends Omit<ParsedRequest, "body"> {
  method?: string | null;
  body: Body;
  response: RawResponse | null;
}

/** A response whose body is stored. */
export interface Answer {
  response: LoggedResponse;
  id: string | null;
  /** The log damaged its body, and with it whatever the API reported. */
  unreadable?: boolean;
}

/** A request whose content is stored. Its key waits for the end of the import, since a later record may answer it. */
export interface DraftRequest extends Omit<LoggedRequest, "key" | "openKey" | "response"> {
  /** Stands for `params` in its keys, which must stay those of release 0.1.0. */
  keyedParams: Hash;
  answer: Answer | null;
  repeat: number | null;
}

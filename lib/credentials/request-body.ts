import { asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { computeShortDigest, MASK, maskPath, maskQuery } from "./request-head";

/**
 * Masks the credentials in a request's body, in two passes.
 *
 * 1. `maskSecretMembers` walks the whole body, prompt included, for the few members that the API itself defines as secret or that
 *    hold a URL: `authorization_token`, `metadata.user_id`, an MCP tool's `headers`, and the URL of an image, a document or an MCP server.
 * 2. `maskSettings` looks only beside the prompt, for what SDKs and gateways put there, such as `api_key` and `client_secret`.
 *
 * The passes are separate because an import stores each message apart from the settings, and a message needs only the first.
 * Each pass has a quick test on JSON text, so that most bodies need no parsing.
 */

/**
 * How `maskSecretMembers` reads and rebuilds JSON. The wrapper changes parsed values in place, so its `Value` and `Result` are both
 * `Json`. An import must keep key order and the digits of large numbers, so it reads `JsonNode`s and produces JSON text.
 */
export interface JsonEditor<Value, Result> {
  isArray(value: Value): boolean;
  isObject(value: Value): boolean;
  isNull(value: Value): boolean;
  /** Returns null unless the object has a string under that key. */
  getString(object: Value, key: string): string | null;
  mapItems(array: Value, map: (item: Value) => Result): Result;
  mapMembers(object: Value, map: (key: string, member: Value) => Result): Result;
  keep(value: Value): Result;
  fromString(text: string): Result;
}

export interface MemberMaskOptions {
  /** Members that hold the user's own data, such as a tool call's `input`. Nothing inside them is masked. */
  opaqueKeys: ReadonlySet<string>;
  /** Computes the digest that replaces a URL's query. Stored content depends on it, so a caller must never change its choice. */
  digest(url: string): string;
}

/** A quick test of JSON text. If it returns false, `maskSecretMembers` would change nothing. */
export function mayHoldSecret(json: string): boolean {
  return /"authorization_token"|"type":\s*"(?:url|mcp)"|"user_id"|"image_url"/.test(json);
}

function isSecretMember(key: string, parentKey: string | null): boolean {
  return key === "authorization_token" || (key === "user_id" && parentKey === "metadata");
}

/** Masks MCP tokens, the user id, and the queries of media and MCP URLs, at any depth. Idempotent. */
export function maskSecretMembers<Value, Result>(
  root: Value,
  editor: JsonEditor<Value, Result>,
  { opaqueKeys, digest }: MemberMaskOptions,
): Result {
  function mask(value: Value, parentKey: string | null): Result {
    if (editor.isArray(value)) return editor.mapItems(value, (item) => mask(item, null));
    if (!editor.isObject(value)) return editor.keep(value);
    return editor.mapMembers(value, (key, member) => {
      if (isSecretMember(key, parentKey) && !editor.isNull(member)) return editor.fromString(MASK);
      const isUrl = key === "url" && (parentKey === "image_url" || editor.getString(value, "type") === "url");
      const url = isUrl ? editor.getString(value, key) : null;
      if (url !== null) return editor.fromString(maskQuery(url, digest));
      // In the chat shape, an MCP server is a tool.
      if ((key === "headers" || key === "server_url") && editor.getString(value, "type") === "mcp" && !editor.isNull(member)) {
        const serverUrl = key === "server_url" ? editor.getString(value, key) : null;
        return editor.fromString(serverUrl === null ? MASK : maskPath(maskQuery(serverUrl, digest)));
      }
      return opaqueKeys.has(key) ? editor.keep(member) : mask(member, key);
    });
  }
  return mask(root, null);
}

/** Options that an SDK takes in the same object as the body. The API defines none of them, so they are left out of a log. */
const CLIENT_OPTIONS = String.raw`(?:extra_|default_)?(?:headers|query)|extra_body|(?:x-)?api[_-]?(?:key|base)|auth_?token|authorization|base_?url|aws_\w+|vertex_credentials|timeout`;
/** How the names of a gateway's credentials end, as in `azure_ad_token` or `client_secret`. */
const SECRET_ENDINGS =
  "(?:api|access|secret|private)[_-]?key|(?:access|ad|api|auth|authorization|bearer|session)[_-]?token|secret|password|credentials?";
/** What OpenAI's chat shape has in place of `metadata.user_id`. */
const USER_IDS = "user|safety_identifier";

const CLIENT_OPTION = new RegExp(`^(?:${CLIENT_OPTIONS})$`, "i");
const SECRET_NAME = new RegExp(`(?:${SECRET_ENDINGS}|^(?:token|headers|${USER_IDS}))$`, "i");
/** Matches at a key's closing quote and looks behind, which is several times faster than trying the names at every character. */
const SECRET_SETTING_IN_JSON = new RegExp(
  `"(?=\\s*:)(?<=(?:"(?:${CLIENT_OPTIONS}|${USER_IDS}|token|mcp_servers)|${SECRET_ENDINGS})")`,
  "i",
);

/** The members of a body that hold further settings. LiteLLM's proxy takes whole deployments, with their keys, in the last four. */
const NESTED_SETTINGS = [
  "metadata",
  "extra_body",
  "additionalModelRequestFields",
  "litellm_metadata",
  "user_config",
  "model_list",
  "litellm_params",
  "fallbacks",
];

export const isClientOption = (key: string): boolean => CLIENT_OPTION.test(key);
export const isSecretSetting = (key: string): boolean => SECRET_NAME.test(key);

/** A quick test of JSON text. If it returns false, `maskSettings` would change nothing. */
export const mayHoldSecretSetting = (json: string): boolean => SECRET_SETTING_IN_JSON.test(json);

/** Returns the body itself and the nested objects that hold settings too, such as `metadata`. */
export function findSettingGroups(body: JsonObject): JsonObject[] {
  const nested = NESTED_SETTINGS.flatMap((key) => body[key]).filter(isObject);
  return [body, ...nested.flatMap(findSettingGroups)];
}

/**
 * Returns a masked copy of an entry of `mcp_servers`. Equal URLs stay equal and different URLs stay different, so the mask neither
 * invents nor hides a change of server. Idempotent.
 */
export function maskMcpServer(server: JsonObject): JsonObject {
  const masked = { ...server };
  for (const [key, value] of Object.entries(server)) if (isSecretSetting(key) && value !== null) masked[key] = MASK;
  if (typeof server.url === "string") masked.url = maskPath(maskQuery(server.url, computeShortDigest));
  return masked;
}

/** Removes client options, and masks credentials and MCP servers, in place. Returns whether the body changed. */
export function maskSettings(body: JsonObject): boolean {
  let hasChanged = false;
  for (const settings of findSettingGroups(body)) {
    for (const [key, value] of Object.entries(settings)) {
      // `extra_body` stays, because an import merges its members into the body, as the SDK does.
      if (isClientOption(key) && key !== "extra_body") delete settings[key];
      else if (isSecretSetting(key) && value !== null) settings[key] = MASK;
      else if (key === "mcp_servers" && Array.isArray(value))
        settings[key] = value.map((server) => (isObject(server) ? maskMcpServer(server) : server));
      hasChanged ||= settings[key] !== value && JSON.stringify(settings[key]) !== JSON.stringify(value);
    }
  }
  return hasChanged;
}

/** Edits parsed JSON in place, and notes whether anything changed. */
class InPlaceEditor implements JsonEditor<Json, Json> {
  hasChanged = false;

  isArray = Array.isArray;
  isObject = isObject;
  isNull = (value: Json): boolean => value === null;
  keep = (value: Json): Json => value;
  fromString = (text: string): Json => text;

  getString(object: Json, key: string): string | null {
    const member = (object as JsonObject)[key];
    return typeof member === "string" ? member : null;
  }

  mapItems(array: Json, map: (item: Json) => Json): Json {
    // Only an object's members are ever replaced, so the array itself needs no update.
    for (const item of array as Json[]) map(item);
    return array;
  }

  mapMembers(object: Json, map: (key: string, member: Json) => Json): Json {
    const members = object as JsonObject;
    for (const key in members) {
      const member = members[key] as Json;
      const mapped = map(key, member);
      if (mapped === member) continue;
      members[key] = mapped;
      this.hasChanged = true;
    }
    return object;
  }
}

/** Applies both passes to a parsed body, in place. Returns whether the body changed. */
export function maskParsedBody(body: Json, opaqueKeys: ReadonlySet<string>): boolean {
  const editor = new InPlaceEditor();
  maskSecretMembers(body, editor, { opaqueKeys, digest: computeShortDigest });
  const haveSettingsChanged = maskSettings(asObject(body));
  return editor.hasChanged || haveSettingsChanged;
}

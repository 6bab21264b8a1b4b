import { asObject, isObject, type JsonObject } from "@/lib/base/json";
import { MASK, maskPath, shortDigestOf, withoutQuery } from "./headers-and-urls";

/** The credentials that a request's body holds beside its prompt. See `credentials.ts` for the whole rule. */

/** An SDK takes these beside the body. The API defines none of them, so they are left out of a log. */
const CLIENT_OPTIONS = String.raw`(?:extra_|default_)?(?:headers|query)|extra_body|(?:x-)?api[_-]?(?:key|base)|auth_?token|authorization|base_?url|aws_\w+|vertex_credentials|timeout`;
/** How the name of a gateway's own credential ends, as in `azure_ad_token` or `client_secret`. */
const SECRET_ENDINGS =
  "(?:api|access|secret|private)[_-]?key|(?:access|ad|api|auth|authorization|bearer|session)[_-]?token|secret|password|credentials?";

const CLIENT_OPTION = new RegExp(`^(?:${CLIENT_OPTIONS})$`, "i");
const SECRET_NAME = new RegExp(`(?:${SECRET_ENDINGS}|^token|^headers)$`, "i");
/** Matches at a key's closing quote and looks behind, which is several times faster than trying the names at every character. */
const IN_JSON = new RegExp(`"(?=\\s*:)(?<=(?:"(?:${CLIENT_OPTIONS}|token|mcp_servers)|${SECRET_ENDINGS})")`, "i");

/** The members of a body that hold further settings. */
const NESTED_SETTINGS = ["metadata", "extra_body", "additionalModelRequestFields"];

export const isClientOption = (key: string): boolean => CLIENT_OPTION.test(key);
export const isSecretSetting = (key: string): boolean => SECRET_NAME.test(key);

/** A quick test of JSON text. Where it fails, `maskSettings` would change nothing. */
export const mayHoldSecretSetting = (json: string): boolean => IN_JSON.test(json);

/** The body, and the objects in it whose members are settings too. */
export function findSettingGroups(body: JsonObject): JsonObject[] {
  return [body, ...NESTED_SETTINGS.flatMap((key) => (isObject(body[key]) ? findSettingGroups(asObject(body[key])) : []))];
}

function maskSecretMembers(settings: JsonObject): JsonObject {
  const masked = Object.keys(settings).filter((key) => isSecretSetting(key) && settings[key] !== null);
  return { ...settings, ...Object.fromEntries(masked.map((key) => [key, MASK])) };
}

/** Equal URLs stay equal and different ones different, so the mask neither invents nor hides a change of server. It is idempotent. */
export function maskMcpServer(server: JsonObject): JsonObject {
  const masked = maskSecretMembers(server);
  if (typeof server.url === "string") masked.url = maskPath(withoutQuery(server.url, shortDigestOf));
  return masked;
}

/** Removes client options, and masks credentials and MCP servers, in place. Returns whether the body changed. */
export function maskSettings(body: JsonObject): boolean {
  let changed = false;
  for (const settings of findSettingGroups(body)) {
    for (const [key, value] of Object.entries(settings)) {
      // An import merges `extra_body` into the body, as the SDK does.
      if (isClientOption(key) && key !== "extra_body") delete settings[key];
      else if (isSecretSetting(key) && value !== null) settings[key] = MASK;
      else if (key === "mcp_servers" && Array.isArray(value))
        settings[key] = value.map((server) => (isObject(server) ? maskMcpServer(server) : server));
      changed ||= settings[key] !== value && JSON.stringify(settings[key]) !== JSON.stringify(value);
    }
  }
  return changed;
}

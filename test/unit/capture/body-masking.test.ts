import { expect, test } from "vitest";
import { maskParsedBody } from "@/lib/credentials/request-body";
import { maskSecretsInJson } from "@/lib/import/api/secrets";
import { NO_LIMITS } from "@/lib/log/limits";
import { OPAQUE_KEYS } from "@/lib/model/blocks";

/** The wrapper and the importer run the same walk over a request's body, each on its own representation of JSON. */

const maskAsImport = (json: string) => maskSecretsInJson(json, { limits: NO_LIMITS, cache: null });

function maskAsWrapper(json: string) {
  const body = JSON.parse(json);
  return maskParsedBody(body, OPAQUE_KEYS) ? JSON.stringify(body) : json;
}

test.each([
  ['{"metadata":{"user_id":"kim"}}', '{"metadata":{"user_id":"(masked)"}}'],
  ['{"a":[[{"authorization_token":{"b":1}}]]}', '{"a":[[{"authorization_token":"(masked)"}]]}'],
  ['{"a":{"url":"https://b.example/c?d=1","type":"url"}}', '{"a":{"url":"https://b.example/c#query-DIGEST","type":"url"}}'],
  ['{"user_id":"kim","metadata":{"user_id":null}}', '{"user_id":"kim","metadata":{"user_id":null}}'],
  ['{"input":{"authorization_token":"the tool\'s own"}}', '{"input":{"authorization_token":"the tool\'s own"}}'],
])("%s becomes %s", (json, expected) => {
  for (const mask of [maskAsImport, maskAsWrapper]) {
    const masked = mask(json);
    expect(masked.replace(/(?<=#query-)[\w-]{8}/, "DIGEST")).toBe(expected);
    expect(mask(masked)).toBe(masked);
  }
});

test("an import keeps the order of keys and the digits of numbers, which content hashes depend on", () => {
  const json = '{"b":12345678901234567890,"2":1.0,"1":{"authorization_token":"secret"}}';
  expect(maskAsImport(json)).toBe(json.replace("secret", "(masked)"));
});

test("an import keeps no secret under a repeated key", () => {
  expect(maskAsImport('{"authorization_token":"secret","authorization_token":null}')).toBe('{"authorization_token":null}');
});

import { sql } from "drizzle-orm";
import { computeHash, type Hash } from "@/lib/base/hash";
import { asObject, asString, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { maskSettings, mayHoldSecretSetting } from "@/lib/credentials/request-body";
import { REQUEST_ID_HEADERS } from "@/lib/credentials/request-head";
import { findRealValue } from "@/lib/log/masks";
import {
  hashParamsText,
  hashSending,
  makeAnsweredKey,
  makeOpenKey,
  makeTwinKey,
  splitOpenKey,
  stripTwinSuffix,
} from "@/lib/log/request-keys";
import { splitIntoBatches } from "./bulk";
import type { Tx } from "./connection";
import type { RequestDetails } from "./schema/requests";

/**
 * The data step of migration 0006: rekeys the requests to which releases 0.1.0 and 0.2.0 gave other keys than an import does, and
 * masks the secret settings that those releases stored.
 *
 * Problem: those releases hashed a request's parameters as they were sent, with secrets such as `client_secret` or a key in an MCP
 * server's path, and with spellings such as `"temperature":1.0`. An import masks the secrets and hashes `1.0` as `1`. So the same
 * log, uploaded again, would not find its stored requests.
 *
 * Example: a row with the MCP URL `https://mcp.example/s/Zm9vYmFyYmF6/mcp` and the key `OLD` gets the URL
 * `https://mcp.example/s/masked-…/mcp` and the key `NEW~…`, where `NEW` is the key that an import gives that record. The twin's
 * suffix keeps keys unique where two rows differed only in a secret or a spelling, as when a release stored a request again from
 * its own export. An upload finds a key's twins like the key itself.
 *
 * Invariant: no request is added, merged or deleted. Row ids and arrivals stay, and so do share links and addresses, which hold them.
 *
 * The step runs before the pending SQL migrations, and names only columns that migrations 0000 to 0005 all have. So a later change
 * of the schema cannot break it.
 */

/** Only this many rows are in memory at a time. A scanned row is small, and a rekeyed row brings its response's body. */
const ROWS_PER_SCAN = 500;
const ROWS_PER_UPDATE = 100;

type ScannedRow = {
  id: string;
  paramsText: string;
  isKeyedUnmasked: boolean;
  /** The import has these messages with other parameters too. If those become equal, this row's repeat number may change. */
  hasVariants: boolean;
};

type OldRow = {
  id: string;
  key: Hash;
  importId: string;
  params: Hash;
  system: Hash | null;
  tools: Hash | null;
  messages: Hash | null;
  details: string;
  responseText: string | null;
};

/** The field names are those that the SQL in `applyChanges` reads. */
interface RowChange {
  id: string;
  old_key: Hash;
  old_params: Hash;
  key: Hash;
  open_key: Hash;
  params: Hash;
  params_text: string;
  details: string;
}

/** Text that needs no mask keeps its bytes, as in an import. */
function maskParams(text: string): string {
  if (!mayHoldSecretSetting(text)) return text;
  const params: JsonObject = JSON.parse(text);
  return maskSettings(params) ? JSON.stringify(params) : text;
}

/** The id that an import takes from this response. */
function findResponseId({ response }: RequestDetails, responseText: string | null): string | null {
  const body = asObject(JSON.parse(responseText ?? "null"));
  const ids = [asString(body.id), ...REQUEST_ID_HEADERS.map((name) => response?.headers[name]), asString(body.request_id)];
  return findRealValue(ids);
}

/**
 * Two requests of a file that differed only in a secret or a spelling are equal to an import, which counts the second as a repeat
 * of the first. This gives old rows the same numbers. It takes the rows in file order, and remembers one import at a time.
 */
class RepeatCounter {
  private importId = "";
  /** For each file and new sending: the number of rows so far, in all and for each old sending. */
  private readonly counts = new Map<string, { total: number; byOldSending: Map<Hash, number> }>();

  renumber(importId: string, { place, openKey }: RequestDetails, sending: Hash): number {
    if (importId !== this.importId) this.counts.clear();
    this.importId = importId;
    const old = splitOpenKey(openKey);
    const count = getOrCreate(this.counts, `${sending} ${place.file}`, () => ({ total: 0, byOldSending: new Map() }));
    const withSameText = count.byOldSending.get(old.sending) ?? 0;
    const withOtherTexts = count.total - withSameText;
    count.byOldSending.set(old.sending, withSameText + 1);
    count.total++;
    return old.repeat + withOtherTexts;
  }
}

/** Returns null if the row stays as it is. */
function planChange(row: OldRow, paramsText: string, repeats: RepeatCounter): RowChange | null {
  const { unmaskedParams, ...details }: RequestDetails & { unmaskedParams?: Hash } = JSON.parse(row.details);
  const keyParts = {
    ...details,
    params: hashParamsText(paramsText),
    system: row.system,
    tools: row.tools,
    messages: row.messages === null ? null : { hash: row.messages },
  };
  const sending = hashSending(keyParts);
  const openKey = makeOpenKey(sending, repeats.renumber(row.importId, details, sending));
  const params = computeHash(paramsText);
  if (openKey === details.openKey && params === row.params && unmaskedParams === undefined) return null;

  const responseId = stripTwinSuffix(row.key) === details.openKey ? null : findResponseId(details, row.responseText);
  const plainKey = responseId ? makeAnsweredKey(keyParts, responseId) : openKey;
  return {
    id: row.id,
    old_key: row.key,
    old_params: row.params,
    key: plainKey === stripTwinSuffix(row.key) ? row.key : makeTwinKey(plainKey, row.key),
    open_key: openKey,
    params,
    params_text: paramsText,
    details: JSON.stringify({ ...details, openKey }),
  };
}

function loadRows(tx: Tx, ids: string[]): Promise<OldRow[]> {
  return tx.execute<OldRow>(sql`
    select id::text, key, import_id as "importId", params, system, tools, messages, details,
      (select text from contents where hash = response_body) as "responseText"
    from requests where id = any(${sql.param(ids)}::bigint[]) order by import_id, requests.id`);
}

async function applyChanges(tx: Tx, changes: RowChange[]): Promise<void> {
  await tx.execute(sql`
    with changed as (
      select * from json_to_recordset(${JSON.stringify(changes)}::text::json)
        as change(id bigint, old_key text, key text, open_key text, params text, params_text text, details text)
    ), masked_texts as (
      insert into contents (hash, text) select params, params_text from changed on conflict do nothing
    ), rekeyed_requests as (
      update requests set key = changed.key, params = changed.params, details = changed.details
      from changed where requests.id = changed.id
    ), rekeyed_placements as (
      update placements set key = changed.key from changed where placements.key = changed.old_key
    )
    update session_requests set key = changed.key, open_key = changed.open_key from changed where request_id = changed.id`);

  // Other rows may still have these texts as their `params`. The cursor's snapshot keeps the texts for them, and they change too.
  const unmaskedHashes = changes.filter(({ params, old_params }) => params !== old_params).map(({ old_params }) => old_params);
  await tx.execute(sql`
    delete from contents where hash = any(${sql.param(unmaskedHashes)}::text[])
      and not exists (select from requests where system = contents.hash)
      and not exists (select from requests where tools = contents.hash)
      and not exists (select from requests where response_body = contents.hash)
      and not exists (select from message_nodes where message = contents.hash)`);
}

export async function upgradeRequestKeys(tx: Tx): Promise<void> {
  // Builds between 0.2.0 and this migration masked the text, kept the old keys, and noted that in `unmaskedParams`.
  await tx.execute(sql`
    declare old_requests no scroll cursor for
    select id::text, (select text from contents where hash = params) as "paramsText",
      strpos(details, '"unmaskedParams":') > 0 as "isKeyedUnmasked",
      min(params) over same_messages <> max(params) over same_messages as "hasVariants"
    from requests window same_messages as (partition by import_id, messages) order by import_id, requests.id`);
  const repeats = new RepeatCounter();
  for (;;) {
    const scanned = await tx.execute<ScannedRow>(`fetch ${ROWS_PER_SCAN} from old_requests`);
    if (scanned.length === 0) break;
    const maskedTexts = new Map<string, string>();
    for (const { id, paramsText, isKeyedUnmasked, hasVariants } of scanned) {
      const masked = maskParams(paramsText);
      const isRespelled = JSON.stringify(JSON.parse(paramsText)) !== paramsText;
      if (masked !== paramsText || isRespelled || isKeyedUnmasked || hasVariants) maskedTexts.set(id, masked);
    }
    for (const ids of splitIntoBatches(maskedTexts.keys(), ROWS_PER_UPDATE)) {
      const rows = await loadRows(tx, ids);
      const changes = rows.flatMap((row) => planChange(row, maskedTexts.get(row.id) as string, repeats) ?? []);
      if (changes.length > 0) await applyChanges(tx, changes);
    }
  }
  await tx.execute("close old_requests");
}

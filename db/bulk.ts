import { type Column, getTableColumns, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";

/**
 * Builds statements that pass many values in one parameter. Drizzle's own builders use one parameter for each value, which is
 * slow and fails past Postgres's limit of 65,535.
 */

/** The condition `column = any($1)`. */
export function isAnyOf(column: SQLWrapper, values: readonly (string | number)[]): SQL {
  return sql`${column} = any(${sql.param(values)})`;
}

/** Turns rows into a table expression, `source`, with the columns `names`. Every row must have the same fields as the first. */
export function toRecordset(table: PgTable, rows: object[]): { names: SQLWrapper[]; source: SQL } {
  const columns = Object.entries<Column>(getTableColumns(table)).filter(([field]) => field in (rows[0] ?? {}));
  const records = (rows as Record<string, unknown>[]).map((row) =>
    Object.fromEntries(
      columns.map(([field, column]) => [column.name, row[field] === null ? null : column.mapToDriverValue(row[field])]),
    ),
  );
  return {
    names: columns.map(([, column]) => sql.identifier(column.name)),
    source: sql`json_populate_recordset(null::${table}, ${JSON.stringify(records)}::text::json)`,
  };
}

/** A column that gets the same SQL expression in every row, such as `now()` for a timestamp. */
export type Computed = [column: Column, value: SQL];

/** `rows` must not be empty. */
export function insertRows<Table extends PgTable>(table: Table, rows: Table["$inferInsert"][], ...computed: Computed[]): SQL {
  const { names, source } = toRecordset(table, rows);
  const columns = sql.join([...names, ...computed.map(([{ name }]) => sql.identifier(name))], sql`, `);
  const values = sql.join([...names, ...computed.map(([, value]) => value)], sql`, `);
  return sql`insert into ${table} (${columns}) select ${values} from ${source}`;
}

/** Like `insertRows`, but returns a list to spread among other statements: empty if there are no rows. */
export function insertRowsIfAny<Table extends PgTable>(
  table: Table,
  rows: Table["$inferInsert"][],
  ...computed: Computed[]
): SQL[] {
  return rows.length > 0 ? [insertRows(table, rows, ...computed)] : [];
}

/**
 * Combines writes into one statement, which saves round trips and returns the rows of the last write. No write sees another's
 * rows, and foreign keys are checked once all are done.
 */
export function combineWrites(writes: SQL[]): SQL {
  const earlier = writes.slice(0, -1).map((write, index) => sql`${sql.raw(`write${index}`)} as (${write})`);
  return earlier.length > 0 ? sql`with ${sql.join(earlier, sql`, `)} ${writes.at(-1)}` : sql`${writes.at(-1)}`;
}

/** Updates rows by their `id`. `rows` must not be empty. In `computed`, the new values are the columns of `changed`. */
export function updateRows<Table extends PgTable & { id: Column }>(
  table: Table,
  rows: Partial<Table["$inferInsert"]>[],
  ...computed: Computed[]
): SQL {
  const { names, source } = toRecordset(table, rows);
  const assignments = [
    ...names.map((name) => sql`${name} = changed.${name}`),
    ...computed.map(([{ name }, value]) => sql`${sql.identifier(name)} = ${value}`),
  ];
  return sql`update ${table} set ${sql.join(assignments, sql`, `)} from ${source} changed where ${table.id} = changed.id`;
}

/** Splits items, in order, into batches that weigh at most `limit`. An item that is heavier than that gets a batch of its own. */
export function* splitIntoBatches<Item>(
  items: Iterable<Item>,
  limit: number,
  weigh: (item: Item) => number = () => 1,
): Generator<Item[]> {
  let batch: Item[] = [];
  let weight = 0;
  for (const item of items) {
    const itemWeight = weigh(item);
    if (batch.length > 0 && weight + itemWeight > limit) {
      yield batch;
      batch = [];
      weight = 0;
    }
    batch.push(item);
    weight += itemWeight;
  }
  if (batch.length > 0) yield batch;
}

import { drizzle } from "drizzle-orm/postgres-js";
import postgres, { type Sql } from "postgres";
import { explainUrlError, MALFORMED_URL } from "./url-fault";

/** Driver options for every connection: print no notices, and give our name, by which `statement-watch.ts` knows our backends. */
export const COMMON_DRIVER_OPTIONS = { onnotice: (): void => {}, connection: { application_name: "prefixscope" } };

/**
 * Driver options that work behind a pooler in transaction mode. Such a pooler may give each transaction another backend, so
 * there are no prepared statements. And PgBouncer 1.18 loses the answers to pipelined statements.
 */
const POOLER_SAFE = { max_pipeline: 1, prepare: false };

/** The URL parameters and environment variables from which the driver takes its TLS mode. */
const TLS_PARAMETERS = ["sslmode", "ssl", "sslrootcert", "sslcert", "sslkey"];
const TLS_VARIABLES = ["PGSSLMODE", "PGSSL"];

/** The error codes of a failed handshake, and of a `pg_hba.conf` that admits this client only without TLS. */
const TLS_REFUSED = /^(ERR_SSL_|EPROTO$|28000$)/;

function hasTlsMode(url: string): boolean {
  const query = new URLSearchParams(/\?[^#]*/.exec(url)?.[0]);
  return TLS_PARAMETERS.some((name) => query.get(name)) || TLS_VARIABLES.some((name) => process.env[name]);
}

function hasCode(error: unknown, pattern: RegExp): boolean {
  return error instanceof Error && (pattern.test(String(Object(error).code)) || hasCode(error.cause, pattern));
}

interface Connections {
  work: Sql;
  /** One more connection, for asking Postgres about a slow statement when all of `work` may be in use. */
  spare: Sql;
}

/**
 * The driver's connections to a Postgres server. They use TLS if it is offered, unless the URL or the environment sets a mode.
 */
export class ServerPool {
  private current: Connections;
  private ssl: "prefer" | false | undefined;

  constructor(
    private readonly url: string,
    private readonly max: number | undefined,
    readonly timeoutSeconds: number,
  ) {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new Error(MALFORMED_URL);
    this.ssl = hasTlsMode(url) ? undefined : "prefer";
    this.current = this.create(this.ssl);
  }

  get work(): Sql {
    return this.current.work;
  }

  get spare(): Sql {
    return this.current.spare;
  }

  /**
   * Runs a step that needs a connection. If the server offers TLS and then refuses it, the step is retried without, as psql
   * does.
   */
  async connect<Result>(step: (pool: Sql) => Promise<Result>): Promise<Result> {
    const { work } = this.current;
    const mayFallBack = this.ssl === "prefer";
    try {
      return await step(work);
    } catch (error) {
      if (!mayFallBack || !hasCode(error, TLS_REFUSED) || !(await this.acceptsPlainText())) throw error;
      this.ssl = false;
      this.replace(work);
      return step(this.work);
    }
  }

  /**
   * Replaces all connections if `error` shows that one went silent, as after a failover. Its idle siblings are dead too, and
   * each would fail one more request. Transactions that are under way finish on the old connections.
   */
  replaceIfSilent(pool: Sql, error: unknown): void {
    if (hasCode(error, /^CANCEL_UNANSWERED$/)) this.replace(pool);
  }

  async end(options: { timeout?: number }): Promise<void> {
    await Promise.all([this.work.end(options), this.spare.end({ timeout: 0 })]);
  }

  private replace(pool: Sql): void {
    const old = this.current;
    if (old.work !== pool) return;
    this.current = this.create(this.ssl);
    void old.work.end();
    void old.spare.end();
  }

  private async acceptsPlainText(): Promise<boolean> {
    const { spare } = this.create(false);
    const accepted = spare`select`.execute().then(Boolean, () => false);
    await spare.end({ timeout: this.timeoutSeconds });
    return accepted;
  }

  private create(ssl: ServerPool["ssl"]): Connections {
    const { url, max, timeoutSeconds } = this;
    const shared = { ...COMMON_DRIVER_OPTIONS, ...POOLER_SAFE, ssl, fetch_types: false, connect_timeout: 10, cancel_timeout: 2 };
    try {
      return {
        // `drizzle()` installs its parsers on the pool that it is given, and relies on them. So every new pool passes through
        // it.
        work: drizzle(postgres(url, { ...shared, max, queue_timeout: timeoutSeconds })).$client,
        spare: postgres(url, { ...shared, max: 1, idle_timeout: timeoutSeconds }),
      };
    } catch (error) {
      // The driver's message would quote the URL, password and all.
      throw new Error(explainUrlError(url, error));
    }
  }
}

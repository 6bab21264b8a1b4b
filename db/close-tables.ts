import type { Tx } from "./connection";

/**
 * Keeps our tables out of a hosting provider's HTTP API.
 *
 * Hosts such as Supabase serve the schema `public` over HTTP. Their API logs in as one role and switches to another, such as
 * `anon`, and default privileges grant that role every new table. So anyone with the project's public key could read prompts and
 * make themselves an admin.
 *
 * Two measures close the tables, since neither is enough alone:
 *   - Row-level security, with a policy that admits only a role that logged in as itself. A dump includes it, so it still holds
 *     after a restore, which applies the default privileges again. But it stops neither TRUNCATE nor a role with BYPASSRLS.
 *   - Revoking the API's grants, at every start.
 *
 * A table is ours if it has the policy, or if this transaction's migrations created it. No other table is touched.
 */

const POLICY = "prefixscope_logins_only";

/**
 * A table that this transaction created is known by its exclusive lock. Only an owner can alter a table, so other roles find
 * none.
 */
const OWN_TABLES = `
  select oid, relrowsecurity, oid in (select polrelid from pg_policy where polname = '${POLICY}') as has_policy
  from pg_class
  where relkind in ('r', 'p') and relpersistence <> 't' and pg_has_role(relowner, 'usage') and oid in (
    select polrelid from pg_policy where polname = '${POLICY}'
    union select relation from pg_locks where pid = pg_backend_pid() and mode = 'AccessExclusiveLock')`;

/** Generates the statements that add row-level security and the policy where they are missing. */
const SECURE_ROWS = `
  with own as (${OWN_TABLES})
  select format('alter table %s enable row level security', oid::regclass) as statement from own where not relrowsecurity
  union all
  select format('create policy ${POLICY} on %s using (current_user = session_user)', oid::regclass) from own where not has_policy`;

/**
 * Generates the statements that revoke grants. A role that can log in keeps its grants, since it may be a second server's or a
 * backup's. A group that such a role inherits from keeps those grants that the policy guards. Every other role, and PUBLIC,
 * keeps none.
 */
const REVOKE_GRANTS = `
  with own as (${OWN_TABLES}), grants as (
    select relation.oid, relkind, relowner, grantee, privilege_type
    from pg_class relation, aclexplode(relacl)
    where grantee <> relowner and (relation.oid in (select oid from own) or relkind = 'S' and relation.oid in (
      select objid from pg_depend
      where classid = 'pg_class'::regclass and refclassid = classid and refobjid in (select oid from own)))
  )
  select format('revoke %s on %s from %s cascade', string_agg(distinct privilege_type, ', '), grants.oid::regclass,
    coalesce(quote_ident(rolname), 'public')) as statement
  from grants left join pg_roles holder on holder.oid = grantee
  where case
    when holder.oid is null or rolname in ('anon', 'authenticated') then true
    when rolcanlogin then false
    when rolbypassrls or privilege_type not in ('SELECT', 'INSERT', 'UPDATE', 'DELETE', 'USAGE') then true
    else not exists (
      select from pg_roles member
      where member.rolcanlogin and pg_has_role(member.oid, grantee, 'usage') and not pg_has_role(member.oid, relowner, 'usage'))
  end
  group by grants.oid, rolname`;

/** Call this after the migrations, in their transaction. It changes nothing if the tables are closed already. */
export async function closeTables(tx: Tx): Promise<void> {
  const steps = await tx.execute<{ statement: string }>(`(${SECURE_ROWS}) union all (${REVOKE_GRANTS})`);
  for (const { statement } of steps) await tx.execute(statement);
}

/**
 * Refuses to run as a role that the policy does not admit. To that role the tables look empty, and a server that sees no
 * accounts would let everyone in without signing in.
 */
export async function requireVisibleRows(tx: Tx): Promise<void> {
  const [hidden] = await tx.execute<{ role: string; owner: string }>(`
    select current_user as role, relowner::regrole::text as owner from pg_policy join pg_class on pg_class.oid = polrelid
    where polname = '${POLICY}' and current_user <> session_user and row_security_active(polrelid) limit 1`);
  if (!hidden) return;
  throw new Error(
    `The connection switches to the role ${hidden.role}, from which row-level security hides the tables. ` +
      `Connect without switching roles, or make that role a member of ${hidden.owner}.`,
  );
}

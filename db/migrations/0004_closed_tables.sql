-- Hosts such as Supabase grant every new table to the roles of their HTTP API. db/close-tables.ts explains the policy, gives it
-- to the tables of later migrations, and revokes those grants in this same transaction.
DO $$
DECLARE closed regclass;
BEGIN
	FOREACH closed IN ARRAY ARRAY[
		'accounts', 'alert_settings', 'alerts', 'api_tokens', 'contents', 'import_holds', 'imports', 'invitations', 'link_keys',
		'message_nodes', 'placements', 'requests', 'rollups', 'seen_causes', 'server_secrets', 'session_aliases', 'session_causes',
		'session_efforts', 'session_files', 'session_requests', 'sessions', 'shares', 'sign_in_attempts', 'sign_ins', 'users',
		'verifications', 'drizzle.__drizzle_migrations'
	] LOOP
		EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', closed);
		EXECUTE format('CREATE POLICY prefixscope_logins_only ON %s USING (current_user = session_user)', closed);
	END LOOP;
END $$;

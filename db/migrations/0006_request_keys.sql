-- This migration changes no table's shape. While it is pending, db/migrate.ts runs db/upgrade-request-keys.ts, which masks the secret
-- settings that earlier releases stored and gives their requests new keys.
SELECT;

-- This migration changes no table's shape. While it is pending, db/migrate.ts runs db/upgrade-request-keys.ts, which masks the secret
-- settings that earlier releases stored, and gives new keys to requests with such a setting or with a spelling like `1.0`.
SELECT;

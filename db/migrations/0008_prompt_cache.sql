ALTER TABLE "rollups" ADD COLUMN "missed_tokens" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "missed_micro_usd" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "session_causes" ADD COLUMN "missed_tokens" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "session_causes" ADD COLUMN "missed_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "missed_tokens" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "missed_usd" double precision;
CREATE TABLE "session_parts" (
	"id_key" text COLLATE "C" NOT NULL,
	"session_id" text NOT NULL,
	"position" bigint GENERATED ALWAYS AS IDENTITY (sequence name "session_parts_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	CONSTRAINT "session_parts_session_id_id_key_pk" PRIMARY KEY("session_id","id_key")
);
--> statement-breakpoint
ALTER TABLE "sessions" ALTER COLUMN "agreed" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "sessions" ALTER COLUMN "disagreed" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "sessions" ALTER COLUMN "predicted" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "sessions" ALTER COLUMN "reported" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "failed_attempts" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "failure_reason" text;--> statement-breakpoint
ALTER TABLE "session_parts" ADD CONSTRAINT "session_parts_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "session_parts_latest" ON "session_parts" USING btree ("id_key","position");--> statement-breakpoint
-- Earlier releases derived titles without masking secrets. Every session is analysed again, which gives it a title anew.
UPDATE "sessions" SET "title" = '';

CREATE TABLE "alert_settings" (
	"id" integer PRIMARY KEY DEFAULT 1 NOT NULL,
	"url" text NOT NULL,
	"format" text NOT NULL,
	"secret" text NOT NULL,
	"origin" text NOT NULL,
	"on_new_cause" boolean NOT NULL,
	"broken_threshold" integer,
	"window_hours" integer NOT NULL,
	"threshold_alerted_at" timestamp with time zone,
	CONSTRAINT "alert_settings_one_row" CHECK ("alert_settings"."id" = 1)
);
--> statement-breakpoint
CREATE TABLE "alerts" (
	"id" text PRIMARY KEY NOT NULL,
	"type" text NOT NULL,
	"message" text NOT NULL,
	"path" text NOT NULL,
	"data" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"next_attempt_at" timestamp with time zone DEFAULT now(),
	"delivered_at" timestamp with time zone,
	"last_failure" text
);
--> statement-breakpoint
CREATE TABLE "seen_causes" (
	"fingerprint" text PRIMARY KEY NOT NULL,
	"seen_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "accounts" (
	"id" text PRIMARY KEY NOT NULL,
	"user_id" text NOT NULL,
	"provider_id" text NOT NULL,
	"account_id" text NOT NULL,
	"password" text,
	"access_token" text,
	"refresh_token" text,
	"id_token" text,
	"access_token_expires_at" timestamp with time zone,
	"refresh_token_expires_at" timestamp with time zone,
	"scope" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "accounts_identity" UNIQUE("provider_id","account_id")
);
--> statement-breakpoint
CREATE TABLE "api_tokens" (
	"id" text PRIMARY KEY NOT NULL,
	"token_hash" text NOT NULL,
	"user_id" text NOT NULL,
	"name" text NOT NULL,
	"scope" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"last_used_at" timestamp with time zone,
	CONSTRAINT "api_tokens_token_hash_unique" UNIQUE("token_hash")
);
--> statement-breakpoint
CREATE TABLE "invitations" (
	"id" text PRIMARY KEY NOT NULL,
	"token_hash" text NOT NULL,
	"kind" text NOT NULL,
	"email" text,
	"role" text NOT NULL,
	"created_by" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	CONSTRAINT "invitations_token_hash_unique" UNIQUE("token_hash")
);
--> statement-breakpoint
CREATE TABLE "server_secrets" (
	"name" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sign_in_attempts" (
	"key" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL,
	"resets_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sign_ins" (
	"id" text PRIMARY KEY NOT NULL,
	"user_id" text NOT NULL,
	"token" text NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"ip_address" text,
	"user_agent" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "sign_ins_token_unique" UNIQUE("token")
);
--> statement-breakpoint
CREATE TABLE "users" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"email" text NOT NULL,
	"email_verified" boolean DEFAULT false NOT NULL,
	"image" text,
	"role" text DEFAULT 'member' NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "users_email_unique" UNIQUE("email")
);
--> statement-breakpoint
CREATE TABLE "verifications" (
	"id" text PRIMARY KEY NOT NULL,
	"identifier" text NOT NULL,
	"value" text NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "contents" (
	"hash" text COLLATE "C" PRIMARY KEY NOT NULL,
	"text" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "message_nodes" (
	"hash" text COLLATE "C" PRIMARY KEY NOT NULL,
	"parent" text COLLATE "C",
	"message" text COLLATE "C" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "import_holds" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "import_holds_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"import_id" text NOT NULL,
	"hashes" text[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "imports" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text DEFAULT '' NOT NULL,
	"uploader_id" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"published_at" timestamp with time zone,
	"alive_at" timestamp with time zone DEFAULT now() NOT NULL,
	"progress_id" text,
	"bytes_read" bigint DEFAULT 0 NOT NULL,
	"requests_read" integer DEFAULT 0 NOT NULL,
	"new_requests" integer DEFAULT 0 NOT NULL,
	"duplicates" integer DEFAULT 0 NOT NULL,
	"problems" text DEFAULT '[]' NOT NULL,
	"sources" text DEFAULT '[]' NOT NULL
);
--> statement-breakpoint
CREATE TABLE "placements" (
	"import_id" text NOT NULL,
	"position" integer NOT NULL,
	"key" text COLLATE "C" NOT NULL,
	"file" text NOT NULL,
	"index" integer NOT NULL,
	"line" integer,
	CONSTRAINT "placements_import_id_position_pk" PRIMARY KEY("import_id","position")
);
--> statement-breakpoint
CREATE TABLE "link_keys" (
	"key" text COLLATE "C" NOT NULL,
	"request_id" bigint NOT NULL,
	CONSTRAINT "link_keys_key_request_id_pk" PRIMARY KEY("key","request_id")
);
--> statement-breakpoint
CREATE TABLE "requests" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "requests_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"key" text COLLATE "C" NOT NULL,
	"import_id" text NOT NULL,
	"params" text COLLATE "C" NOT NULL,
	"system" text COLLATE "C",
	"tools" text COLLATE "C",
	"messages" text COLLATE "C",
	"response_body" text COLLATE "C",
	"details" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "session_requests" (
	"request_id" bigint PRIMARY KEY NOT NULL,
	"key" text COLLATE "C" NOT NULL,
	"open_key" text COLLATE "C" NOT NULL,
	"session_id" text NOT NULL,
	"arrival" bigint NOT NULL,
	"superseded" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "rollups" (
	"effort" text NOT NULL,
	"model" text NOT NULL,
	"tag" text NOT NULL,
	"kind" text NOT NULL,
	"day" date NOT NULL,
	"key" text NOT NULL,
	"detail" text NOT NULL,
	"sessions" bigint NOT NULL,
	"unpriced" bigint NOT NULL,
	"turns" bigint NOT NULL,
	"blocks_lost" bigint NOT NULL,
	"output_tokens" bigint NOT NULL,
	"extra_output_tokens" bigint NOT NULL,
	"extra_output_tokens_if_enforced" bigint NOT NULL,
	"extra_output_micro_usd" bigint NOT NULL,
	"rewritten_tokens" bigint NOT NULL,
	"rewrite_micro_usd" bigint NOT NULL,
	"billed_micro_usd" bigint NOT NULL,
	"agreed" bigint NOT NULL,
	"disagreed" bigint NOT NULL,
	CONSTRAINT "rollups_pk" PRIMARY KEY("effort","model","tag","kind","day","key","detail")
);
--> statement-breakpoint
CREATE TABLE "session_aliases" (
	"id" text PRIMARY KEY NOT NULL,
	"session_id" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "session_causes" (
	"session_id" text NOT NULL,
	"fingerprint" text NOT NULL,
	"cause" text NOT NULL,
	"severity" text NOT NULL,
	"label" text NOT NULL,
	"blocks_lost" integer NOT NULL,
	"extra_output_tokens" bigint NOT NULL,
	"extra_output_tokens_if_enforced" bigint NOT NULL,
	"extra_output_usd" double precision,
	"rewritten_tokens" bigint NOT NULL,
	"rewrite_usd" double precision,
	CONSTRAINT "session_causes_session_id_fingerprint_pk" PRIMARY KEY("session_id","fingerprint")
);
--> statement-breakpoint
CREATE TABLE "session_efforts" (
	"session_id" text NOT NULL,
	"effort" text NOT NULL,
	"model" text,
	"turns" integer NOT NULL,
	"output_tokens" bigint NOT NULL,
	"extra_output_tokens" bigint NOT NULL,
	"extra_output_tokens_if_enforced" bigint NOT NULL,
	"extra_output_usd" double precision
);
--> statement-breakpoint
CREATE TABLE "sessions" (
	"id" text PRIMARY KEY NOT NULL,
	"custom_title" text,
	"tags" text[] DEFAULT '{}' NOT NULL,
	"uploader_id" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL,
	"revision" integer DEFAULT 1 NOT NULL,
	"derived_version" text,
	"status" text,
	"title" text DEFAULT '' NOT NULL,
	"strip" text DEFAULT '' NOT NULL,
	"models" text[] DEFAULT '{}' NOT NULL,
	"efforts" text[] DEFAULT '{}' NOT NULL,
	"conversations" integer DEFAULT 0 NOT NULL,
	"turns" integer DEFAULT 0 NOT NULL,
	"requests" integer DEFAULT 0 NOT NULL,
	"blocks_lost" integer DEFAULT 0 NOT NULL,
	"started_at" timestamp with time zone,
	"ended_at" timestamp with time zone,
	"active_at" timestamp with time zone DEFAULT now() NOT NULL,
	"billed_usd" double precision,
	"unpriced_requests" integer DEFAULT 0 NOT NULL,
	"turns_without_usage" integer DEFAULT 0 NOT NULL,
	"output_tokens" bigint DEFAULT 0 NOT NULL,
	"extra_output_tokens" bigint DEFAULT 0 NOT NULL,
	"extra_output_tokens_if_enforced" bigint DEFAULT 0 NOT NULL,
	"extra_output_usd" double precision,
	"rewritten_tokens" bigint DEFAULT 0 NOT NULL,
	"rewrite_usd" double precision,
	"waste_usd" double precision DEFAULT 0 NOT NULL,
	"agreed" integer DEFAULT 0 NOT NULL,
	"disagreed" integer DEFAULT 0 NOT NULL,
	"predicted" integer DEFAULT 0 NOT NULL,
	"reported" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "shares" (
	"id" text PRIMARY KEY NOT NULL,
	"token_hash" text NOT NULL,
	"session_id" text NOT NULL,
	"level" text NOT NULL,
	"scope" text NOT NULL,
	"custom_title" text,
	"created_by" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp with time zone,
	CONSTRAINT "shares_token_hash_unique" UNIQUE("token_hash")
);
--> statement-breakpoint
ALTER TABLE "accounts" ADD CONSTRAINT "accounts_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "api_tokens" ADD CONSTRAINT "api_tokens_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "invitations" ADD CONSTRAINT "invitations_created_by_users_id_fk" FOREIGN KEY ("created_by") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sign_ins" ADD CONSTRAINT "sign_ins_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "import_holds" ADD CONSTRAINT "import_holds_import_id_imports_id_fk" FOREIGN KEY ("import_id") REFERENCES "public"."imports"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "imports" ADD CONSTRAINT "imports_uploader_id_users_id_fk" FOREIGN KEY ("uploader_id") REFERENCES "public"."users"("id") ON DELETE set null ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "placements" ADD CONSTRAINT "placements_import_id_imports_id_fk" FOREIGN KEY ("import_id") REFERENCES "public"."imports"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "link_keys" ADD CONSTRAINT "link_keys_request_id_requests_id_fk" FOREIGN KEY ("request_id") REFERENCES "public"."requests"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "session_requests" ADD CONSTRAINT "session_requests_request_id_requests_id_fk" FOREIGN KEY ("request_id") REFERENCES "public"."requests"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "session_requests" ADD CONSTRAINT "session_requests_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "session_aliases" ADD CONSTRAINT "session_aliases_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "session_causes" ADD CONSTRAINT "session_causes_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "session_efforts" ADD CONSTRAINT "session_efforts_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_uploader_id_users_id_fk" FOREIGN KEY ("uploader_id") REFERENCES "public"."users"("id") ON DELETE set null ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "shares" ADD CONSTRAINT "shares_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "shares" ADD CONSTRAINT "shares_created_by_users_id_fk" FOREIGN KEY ("created_by") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "alerts_due" ON "alerts" USING btree ("next_attempt_at");--> statement-breakpoint
CREATE INDEX "accounts_user" ON "accounts" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "sign_ins_user" ON "sign_ins" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "verifications_identifier" ON "verifications" USING btree ("identifier");--> statement-breakpoint
CREATE INDEX "message_nodes_parent" ON "message_nodes" USING btree ("parent");--> statement-breakpoint
CREATE INDEX "message_nodes_message" ON "message_nodes" USING btree ("message");--> statement-breakpoint
CREATE INDEX "import_holds_import" ON "import_holds" USING btree ("import_id");--> statement-breakpoint
CREATE INDEX "imports_running" ON "imports" USING btree ("progress_id") WHERE "imports"."published_at" is null;--> statement-breakpoint
CREATE INDEX "imports_published" ON "imports" USING btree ("published_at");--> statement-breakpoint
CREATE INDEX "placements_key" ON "placements" USING btree ("key");--> statement-breakpoint
CREATE INDEX "link_keys_request" ON "link_keys" USING btree ("request_id");--> statement-breakpoint
CREATE INDEX "requests_import" ON "requests" USING btree ("import_id");--> statement-breakpoint
CREATE INDEX "requests_params" ON "requests" USING btree ("params");--> statement-breakpoint
CREATE INDEX "requests_system" ON "requests" USING btree ("system");--> statement-breakpoint
CREATE INDEX "requests_tools" ON "requests" USING btree ("tools");--> statement-breakpoint
CREATE INDEX "requests_messages" ON "requests" USING btree ("messages");--> statement-breakpoint
CREATE INDEX "requests_response_body" ON "requests" USING btree ("response_body");--> statement-breakpoint
CREATE UNIQUE INDEX "session_requests_once" ON "session_requests" USING btree ("key") WHERE not "session_requests"."superseded";--> statement-breakpoint
CREATE INDEX "session_requests_key" ON "session_requests" USING btree ("key");--> statement-breakpoint
CREATE INDEX "session_requests_open_key" ON "session_requests" USING btree ("open_key");--> statement-breakpoint
CREATE INDEX "session_requests_session" ON "session_requests" USING btree ("session_id","arrival");--> statement-breakpoint
CREATE INDEX "rollups_emptied" ON "rollups" USING btree ("day") WHERE "rollups"."sessions" = 0;--> statement-breakpoint
CREATE INDEX "session_aliases_session" ON "session_aliases" USING btree ("session_id");--> statement-breakpoint
CREATE INDEX "session_causes_fingerprint" ON "session_causes" USING btree ("fingerprint");--> statement-breakpoint
CREATE INDEX "session_efforts_session" ON "session_efforts" USING btree ("session_id");--> statement-breakpoint
CREATE INDEX "sessions_active" ON "sessions" USING btree ("active_at","id");--> statement-breakpoint
CREATE INDEX "sessions_waste" ON "sessions" USING btree ("waste_usd","id");--> statement-breakpoint
CREATE INDEX "sessions_blocks_lost" ON "sessions" USING btree ("blocks_lost","id");--> statement-breakpoint
CREATE INDEX "sessions_turns" ON "sessions" USING btree ("turns","id");--> statement-breakpoint
CREATE INDEX "sessions_status" ON "sessions" USING btree ("status","active_at");--> statement-breakpoint
CREATE INDEX "sessions_derived_version" ON "sessions" USING btree ("derived_version");--> statement-breakpoint
CREATE INDEX "sessions_updated" ON "sessions" USING btree ("updated_at");--> statement-breakpoint
CREATE INDEX "shares_session" ON "shares" USING btree ("session_id");
BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('c3e48182-75d4-4ea6-bd4a-46f51999ca2c','1',1798513883000,1798513883000,'gatekeeper');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE gatekeeper_runs (
            id TEXT PRIMARY KEY, request TEXT NOT NULL, state TEXT NOT NULL, progress TEXT NOT NULL,
            starts INTEGER NOT NULL, worker TEXT, word TEXT, verdict TEXT,
            created DOUBLE PRECISION NOT NULL, started DOUBLE PRECISION, finished DOUBLE PRECISION
        );
INSERT INTO "gatekeeper_runs" VALUES('300104fe00e455aefb55','{"repo":"repo","kind":"verify","ref":"wrong","base":"HEAD","allow_unproven":false}','done','fetching repo
running the project''s setup
running 5 scenarios on the baseline, twice
running 1 check
running 5 scenarios on the patched tree
',1,'vm-29980-c9ad','drift','{"schema": 1, "verdict": "drift", "exit_code": 3, "reason": "drift", "message": "the patch changes behaviour. Mend it, or drop it.", "diff": "--- a/tool.py\n+++ b/tool.py\n@@ -4,7 +4,7 @@\n \n \n def price(count):\n-    total = count * 3\n+    total = count * 4\n     return total + 1\n \n \n", "drift": [{"name": "plain", "differences": [{"channel": "stdout", "summary": "stdout", "lines": ["- 4 teal", "+ 5 teal"]}], "kind": "scenario", "hidden": false, "cause": null, "scenario": null}, {"name": "bytes", "differences": [{"channel": "stdout", "summary": "stdout", "lines": ["- 7 None", "+ 9 None"]}], "kind": "scenario", "hidden": false, "cause": null, "scenario": null}, {"name": "file", "differences": [{"channel": "stdout", "summary": "stdout", "lines": ["- 4 None", "+ 5 None"]}], "kind": "scenario", "hidden": true, "cause": null, "scenario": null}, {"name": "time", "differences": [{"channel": "stdout", "summary": "stdout", "lines": ["@ line 2", "- 7 None", "+ 9 None"]}], "kind": "scenario", "hidden": false, "cause": null, "scenario": null}], "evidence": null, "sandbox": "bubblewrap", "warnings": [], "receipt": "9c173c7d"}',1.79851388435445046429e+09,1.79851388490729117387e+09,1.79851388716504430776e+09);
INSERT INTO "gatekeeper_runs" VALUES('10daae4404ce4545d00b','{"repo":"repo","kind":"propose","ref":"HEAD","target":"tool.py","goal":null,"function":null,"attempts":3,"allow_unproven":false}','done','fetching repo
using the cached setup
running 5 scenarios on the baseline, twice
running 1 check
drafting with built-in (no model), attempt 1 of 3
',1,'vm-29980-c9ad','refused','{"schema": 1, "verdict": "refused", "exit_code": 4, "reason": "nothing-to-draft", "message": "no block of tool.py is left that is worth extracting. The built-in drafter only splits Python functions of 8 lines or more; for other steps, name a model with --base-url and --model.", "diff": null, "drift": [], "evidence": null, "sandbox": null, "warnings": [], "receipt": null, "drafter": "built-in (no model)", "drafts": {"accepted": 0, "refused": 0, "drift": 0, "unproven": 0}, "tokens": {"prompt": 0, "reply": 0}, "target": "tool.py", "attempts": [], "applied": false, "commit": null}',1.79851388726384568217e+09,1.79851388747979807855e+09,1.79851388989233756067e+09);
CREATE TABLE gatekeeper_schema (version INTEGER PRIMARY KEY);
INSERT INTO "gatekeeper_schema" VALUES(1);
CREATE TABLE gatekeeper_workers (id TEXT PRIMARY KEY, beat BIGINT NOT NULL);
INSERT INTO "gatekeeper_workers" VALUES('vm-29980-c9ad',-1);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('300104fe00e455aefb55',1,'address','gAR9lC4=',NULL,NULL,1798513884911,1798513884925,'py_pickle','gatekeeper',1798513884000);
INSERT INTO "operation_outputs" VALUES('300104fe00e455aefb55',2,'pin','gASVwAAAAAAAAAB9lIwEd29ya5R9lCiMBGJhc2WUjCg4ODdmZmY2OWRjNThjN2E4YmYzOTc1Y2JjZTgzM2ZmZWU1ZjY0NzY4lIwEaGVhZJSMKGNjNDI0NmI0MGY0NjUyZWVkZmNlMmUyZjczZmM4NmE2ZTcxYTI0MDKUjAphc19yZXF1ZXN0lImMDmFsbG93X3VucHJvdmVulImMBnRhcmdldJSMAJSMBGdvYWyUTowIZnVuY3Rpb26UTowIYXR0ZW1wdHOUSwN1cy4=',NULL,NULL,1798513884943,1798513885186,'py_pickle','gatekeeper',1798513885000);
INSERT INTO "operation_outputs" VALUES('300104fe00e455aefb55',3,'judge','gASVOQMAAAAAAAB9lCiMB3ZlcmRpY3SUfZQojAZzY2hlbWGUSwFoAYwFZHJpZnSUjAlleGl0X2NvZGWUSwOMBnJlYXNvbpSMBWRyaWZ0lIwHbWVzc2FnZZSMMXRoZSBwYXRjaCBjaGFuZ2VzIGJlaGF2aW91ci4gTWVuZCBpdCwgb3IgZHJvcCBpdC6UjARkaWZmlIyLLS0tIGEvdG9vbC5weQorKysgYi90b29sLnB5CkBAIC00LDcgKzQsNyBAQAogCiAKIGRlZiBwcmljZShjb3VudCk6Ci0gICAgdG90YWwgPSBjb3VudCAqIDMKKyAgICB0b3RhbCA9IGNvdW50ICogNAogICAgIHJldHVybiB0b3RhbCArIDEKIAogCpSMBWRyaWZ0lF2UKH2UKIwEbmFtZZSMBXBsYWlulIwLZGlmZmVyZW5jZXOUXZR9lCiMB2NoYW5uZWyUjAZzdGRvdXSUjAdzdW1tYXJ5lIwGc3Rkb3V0lIwFbGluZXOUXZQojAgtIDQgdGVhbJSMCCsgNSB0ZWFslGV1YYwEa2luZJSMCHNjZW5hcmlvlIwGaGlkZGVulImMBWNhdXNllE6MCHNjZW5hcmlvlE51fZQoaA+MBWJ5dGVzlGgRXZR9lChoFIwGc3Rkb3V0lGgWjAZzdGRvdXSUaBhdlCiMCC0gNyBOb25llIwIKyA5IE5vbmWUZXVhaByMCHNjZW5hcmlvlGgeiWgfTmggTnV9lChoD4wEZmlsZZRoEV2UfZQoaBSMBnN0ZG91dJRoFowGc3Rkb3V0lGgYXZQojAgtIDQgTm9uZZSMCCsgNSBOb25llGV1YWgcjAhzY2VuYXJpb5RoHohoH05oIE51fZQoaA+MBHRpbWWUaBFdlH2UKGgUjAZzdGRvdXSUaBaMBnN0ZG91dJRoGF2UKIwIQCBsaW5lIDKUjAgtIDcgTm9uZZSMCCsgOSBOb25llGV1YWgcjAhzY2VuYXJpb5RoHoloH05oIE51ZYwIZXZpZGVuY2WUTowHc2FuZGJveJSMCmJ1YmJsZXdyYXCUjAh3YXJuaW5nc5RdlIwHcmVjZWlwdJSMCDljMTczYzdklHWMA25ld5ROdS4=',NULL,NULL,1798513885195,1798513886889,'py_pickle','gatekeeper',1798513886000);
INSERT INTO "operation_outputs" VALUES('300104fe00e455aefb55',4,'deliver','gASVHwMAAAAAAAB9lIwHdmVyZGljdJR9lCiMBnNjaGVtYZRLAWgBjAVkcmlmdJSMCWV4aXRfY29kZZRLA4wGcmVhc29ulIwFZHJpZnSUjAdtZXNzYWdllIwxdGhlIHBhdGNoIGNoYW5nZXMgYmVoYXZpb3VyLiBNZW5kIGl0LCBvciBkcm9wIGl0LpSMBGRpZmaUjIstLS0gYS90b29sLnB5CisrKyBiL3Rvb2wucHkKQEAgLTQsNyArNCw3IEBACiAKIAogZGVmIHByaWNlKGNvdW50KToKLSAgICB0b3RhbCA9IGNvdW50ICogMworICAgIHRvdGFsID0gY291bnQgKiA0CiAgICAgcmV0dXJuIHRvdGFsICsgMQogCiAKlGgEXZQofZQojARuYW1llIwFcGxhaW6UjAtkaWZmZXJlbmNlc5R9lCiMB2NoYW5uZWyUjAZzdGRvdXSUjAdzdW1tYXJ5lIwGc3Rkb3V0lIwFbGluZXOUjAgtIDQgdGVhbJSMCCsgNSB0ZWFslIaUdYWUjARraW5klIwIc2NlbmFyaW+UjAZoaWRkZW6UiYwFY2F1c2WUTowIc2NlbmFyaW+UTnV9lChoDowFYnl0ZXOUaBB9lChoEowGc3Rkb3V0lGgUjAZzdGRvdXSUaBaMCC0gNyBOb25llIwIKyA5IE5vbmWUhpR1hZRoG4wIc2NlbmFyaW+UaB2JaB5OaB9OdX2UKGgOjARmaWxllGgQfZQoaBKMBnN0ZG91dJRoFIwGc3Rkb3V0lGgWjAgtIDQgTm9uZZSMCCsgNSBOb25llIaUdYWUaBuMCHNjZW5hcmlvlGgdiGgeTmgfTnV9lChoDowEdGltZZRoEH2UKGgSjAZzdGRvdXSUaBSMBnN0ZG91dJRoFowIQCBsaW5lIDKUjAgtIDcgTm9uZZSMCCsgOSBOb25llIeUdYWUaBuMCHNjZW5hcmlvlGgdiWgeTmgfTnVljAhldmlkZW5jZZROjAdzYW5kYm94lIwKYnViYmxld3JhcJSMCHdhcm5pbmdzlF2UjAdyZWNlaXB0lIwIOWMxNzNjN2SUdXMu',NULL,NULL,1798513886915,1798513886917,'py_pickle','gatekeeper',1798513886000);
INSERT INTO "operation_outputs" VALUES('300104fe00e455aefb55',5,'finish','gAROLg==',NULL,NULL,1798513887162,1798513887183,'py_pickle','gatekeeper',1798513887000);
INSERT INTO "operation_outputs" VALUES('10daae4404ce4545d00b',1,'address','gAR9lC4=',NULL,NULL,1798513887483,1798513887484,'py_pickle','gatekeeper',1798513887000);
INSERT INTO "operation_outputs" VALUES('10daae4404ce4545d00b',2,'pin','gASVnQAAAAAAAAB9lIwEd29ya5R9lCiMBGJhc2WUjCg4ODdmZmY2OWRjNThjN2E4YmYzOTc1Y2JjZTgzM2ZmZWU1ZjY0NzY4lIwEaGVhZJROjAphc19yZXF1ZXN0lImMDmFsbG93X3VucHJvdmVulImMBnRhcmdldJSMB3Rvb2wucHmUjARnb2FslE6MCGZ1bmN0aW9ulE6MCGF0dGVtcHRzlEsDdXMu',NULL,NULL,1798513887494,1798513887648,'py_pickle','gatekeeper',1798513887000);
INSERT INTO "operation_outputs" VALUES('10daae4404ce4545d00b',3,'judge','gASVDQIAAAAAAAB9lCiMB3ZlcmRpY3SUfZQojAZzY2hlbWGUSwFoAYwHcmVmdXNlZJSMCWV4aXRfY29kZZRLBIwGcmVhc29ulIwQbm90aGluZy10by1kcmFmdJSMB21lc3NhZ2WUjLZubyBibG9jayBvZiB0b29sLnB5IGlzIGxlZnQgdGhhdCBpcyB3b3J0aCBleHRyYWN0aW5nLiBUaGUgYnVpbHQtaW4gZHJhZnRlciBvbmx5IHNwbGl0cyBQeXRob24gZnVuY3Rpb25zIG9mIDggbGluZXMgb3IgbW9yZTsgZm9yIG90aGVyIHN0ZXBzLCBuYW1lIGEgbW9kZWwgd2l0aCAtLWJhc2UtdXJsIGFuZCAtLW1vZGVsLpSMBGRpZmaUTowFZHJpZnSUXZSMCGV2aWRlbmNllE6MB3NhbmRib3iUTowId2FybmluZ3OUXZSMB3JlY2VpcHSUTowHZHJhZnRlcpSME2J1aWx0LWluIChubyBtb2RlbCmUjAZkcmFmdHOUfZQojAhhY2NlcHRlZJRLAIwHcmVmdXNlZJRLAGgLSwCMCHVucHJvdmVulEsAdYwGdG9rZW5zlH2UKIwGcHJvbXB0lEsAjAVyZXBseZRLAHWMBnRhcmdldJSMB3Rvb2wucHmUjAhhdHRlbXB0c5RdlIwHYXBwbGllZJSJjAZjb21taXSUTnWMA25ld5ROdS4=',NULL,NULL,1798513887661,1798513889818,'py_pickle','gatekeeper',1798513889000);
INSERT INTO "operation_outputs" VALUES('10daae4404ce4545d00b',4,'deliver','gASVCwIAAAAAAAB9lIwHdmVyZGljdJR9lCiMBnNjaGVtYZRLAWgBjAdyZWZ1c2VklIwJZXhpdF9jb2RllEsEjAZyZWFzb26UjBBub3RoaW5nLXRvLWRyYWZ0lIwHbWVzc2FnZZSMtm5vIGJsb2NrIG9mIHRvb2wucHkgaXMgbGVmdCB0aGF0IGlzIHdvcnRoIGV4dHJhY3RpbmcuIFRoZSBidWlsdC1pbiBkcmFmdGVyIG9ubHkgc3BsaXRzIFB5dGhvbiBmdW5jdGlvbnMgb2YgOCBsaW5lcyBvciBtb3JlOyBmb3Igb3RoZXIgc3RlcHMsIG5hbWUgYSBtb2RlbCB3aXRoIC0tYmFzZS11cmwgYW5kIC0tbW9kZWwulIwEZGlmZpROjAVkcmlmdJRdlIwIZXZpZGVuY2WUTowHc2FuZGJveJROjAh3YXJuaW5nc5RdlIwHcmVjZWlwdJROjAdkcmFmdGVylIwTYnVpbHQtaW4gKG5vIG1vZGVsKZSMBmRyYWZ0c5R9lCiMCGFjY2VwdGVklEsAjAdyZWZ1c2VklEsAjAVkcmlmdJRLAIwIdW5wcm92ZW6USwB1jAZ0b2tlbnOUfZQojAZwcm9tcHSUSwCMBXJlcGx5lEsAdYwGdGFyZ2V0lIwHdG9vbC5weZSMCGF0dGVtcHRzlF2UjAdhcHBsaWVklImMBmNvbW1pdJROdXMu',NULL,NULL,1798513889834,1798513889835,'py_pickle','gatekeeper',1798513889000);
INSERT INTO "operation_outputs" VALUES('10daae4404ce4545d00b',5,'finish','gAROLg==',NULL,NULL,1798513889891,1798513889912,'py_pickle','gatekeeper',1798513889000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('465AE7065ACF48A55C5EA4A030933F74','runs',NULL,2,NULL,NULL,1,1,0.1,1798513883000,1798513883642,'gatekeeper',1,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('300104fe00e455aefb55','gASVhQAAAAAAAAB9lCiMBGFyZ3OUjBQzMDAxMDRmZTAwZTQ1NWFlZmI1NZSMUnsicmVwbyI6InJlcG8iLCJraW5kIjoidmVyaWZ5IiwicmVmIjoid3JvbmciLCJiYXNlIjoiSEVBRCIsImFsbG93X3VucHJvdmVuIjpmYWxzZX2UhpSMBmt3YXJnc5R9lHUu',1798513884000);
INSERT INTO "workflow_input" VALUES('10daae4404ce4545d00b','gASVswAAAAAAAAB9lCiMBGFyZ3OUjBQxMGRhYWU0NDA0Y2U0NTQ1ZDAwYpSMgHsicmVwbyI6InJlcG8iLCJraW5kIjoicHJvcG9zZSIsInJlZiI6IkhFQUQiLCJ0YXJnZXQiOiJ0b29sLnB5IiwiZ29hbCI6bnVsbCwiZnVuY3Rpb24iOm51bGwsImF0dGVtcHRzIjozLCJhbGxvd191bnByb3ZlbiI6ZmFsc2V9lIaUjAZrd2FyZ3OUfZR1Lg==',1798513887000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('300104fe00e455aefb55','gAROLg==',NULL,1798513887000);
INSERT INTO "workflow_output" VALUES('10daae4404ce4545d00b','gAROLg==',NULL,1798513889000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('300104fe00e455aefb55','SUCCESS','runs',NULL,NULL,NULL,NULL,NULL,NULL,'vm-29980-c9ad',1798513884000,1798513887000,'1',NULL,NULL,NULL,1,'runs',NULL,NULL,NULL,1798513884000,NULL,0,'300104fe00e455aefb55',NULL,NULL,NULL,'py_pickle',NULL,0,0,1798513887000,'null',NULL,NULL,0,'gatekeeper','d2f41cb3-52e3-4c53-be9f-54af01f3fc87',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('10daae4404ce4545d00b','SUCCESS','runs',NULL,NULL,NULL,NULL,NULL,NULL,'vm-29980-c9ad',1798513887000,1798513889000,'1',NULL,NULL,NULL,1,'runs',NULL,NULL,NULL,1798513887000,NULL,0,'10daae4404ce4545d00b',NULL,NULL,NULL,'py_pickle',NULL,0,0,1798513889000,'null',NULL,NULL,0,'gatekeeper','cc0232c4-715a-4609-9ddf-3abee945c093',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX gatekeeper_runs_by_age ON gatekeeper_runs (created);
CREATE INDEX gatekeeper_runs_by_state ON gatekeeper_runs (state);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;

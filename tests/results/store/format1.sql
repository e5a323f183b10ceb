-- A database as the first release wrote it.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'npbench','001_runs_cells_trials','2026-12-25 15:01:55.335142+00:00');
CREATE TABLE "cells" (
   "id" TEXT PRIMARY KEY,
   "run" TEXT REFERENCES "runs"("id"),
   "benchmark" TEXT,
   "suite" TEXT,
   "digest" TEXT,
   "short_name" TEXT,
   "kind" TEXT,
   "domain" TEXT,
   "dwarf" TEXT,
   "preset" TEXT,
   "overrides" TEXT,
   "parameters" TEXT,
   "framework" TEXT,
   "full_name" TEXT,
   "version" TEXT,
   "variant" TEXT,
   "origin" TEXT,
   "mode" TEXT,
   "source" TEXT,
   "threads" INTEGER,
   "lines" INTEGER,
   "lines_changed" INTEGER
);
INSERT INTO "cells" VALUES('cell-numpy','0123456789ab','gemm','builtin','d1','gemm','microbench','LinAlg','dense_linear_algebra','S','','{"N":100}','numpy','numpy','1.0','default','written','plain','',2,3,0);
INSERT INTO "cells" VALUES('cell-numba','0123456789ab','gemm','builtin','d1','gemm','microbench','LinAlg','dense_linear_algebra','S','','{"N":100}','numba','numba','1.0','default','written','plain','',2,3,0);
CREATE TABLE "runs" (
   "id" TEXT PRIMARY KEY,
   "started" REAL,
   "label" TEXT,
   "machine" TEXT,
   "numpy" TEXT,
   "git_commit" TEXT,
   "hardware" TEXT,
   "environment" TEXT,
   "plan" TEXT
);
INSERT INTO "runs" VALUES('0123456789ab',1767225600.0,'old','m','2.4.6',NULL,'{"architecture":"x86_64","cores":2,"cpu":"Some CPU","gpus":[],"memory_gib":8,"name":"m","os":"Linux"}','{"python":"3.11.7"}','{"seed":1}');
CREATE TABLE "trials" (
   "id" TEXT PRIMARY KEY,
   "cell" TEXT REFERENCES "cells"("id"),
   "round" INTEGER,
   "finished" REAL,
   "status" TEXT,
   "reason" TEXT,
   "samples" INTEGER,
   "median_s" REAL,
   "load_s" REAL,
   "first_call_s" REAL,
   "crowding" REAL,
   "outliers" INTEGER,
   "peak_memory" INTEGER,
   "cache" TEXT,
   "settings" TEXT,
   "latency" TEXT,
   "output" TEXT,
   "samples_ns" TEXT
);
INSERT INTO "trials" VALUES('2abea356d0df4103b754607e2681c9a4','cell-numpy',0,1.79821091536415433886e+09,'ok','',3,0.008,0.01,0.02,NULL,0,NULL,'none','{"device":"cpu"}',NULL,'','[7999000,8000000,8001000]');
INSERT INTO "trials" VALUES('ddbbc00839704505bc24c6a33a223df7','cell-numba',0,1.79821091537962245944e+09,'ok','',3,0.002,0.01,0.02,NULL,0,NULL,'none','{"device":"cpu"}',NULL,'','[1999000,2000000,2001000]');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX "idx_cells_run"
    ON "cells" ("run");
CREATE INDEX "idx_cells_benchmark_framework"
    ON "cells" ("benchmark", "framework");
CREATE INDEX "idx_trials_cell"
    ON "trials" ("cell");
CREATE VIEW "results" AS 
        SELECT trials.rowid * 10000000 + sample.key AS id, 
    CAST(runs.started AS INTEGER) AS timestamp, short_name AS benchmark, kind,
    COALESCE(NULLIF(domain, ''), 'Other') AS domain, dwarf
,
            preset || CASE overrides WHEN '' THEN '' ELSE ', ' || overrides END AS preset,
            'main' AS mode, framework, version, variant AS details,
            NOT EXISTS (SELECT 1 FROM trials AS other WHERE other.cell = cells.id AND other.status != 'ok')
                AS validated,
            sample.value / 1e9 AS time
        FROM trials JOIN cells ON cells.id = trials.cell JOIN runs ON runs.id = cells.run,
            json_each(trials.samples_ns) AS sample
        WHERE cells.mode = 'plain';
CREATE VIEW "lcounts" AS 
        SELECT cells.rowid AS id, 
    CAST(runs.started AS INTEGER) AS timestamp, short_name AS benchmark, kind,
    COALESCE(NULLIF(domain, ''), 'Other') AS domain, dwarf
, 'main' AS mode, framework, version, variant AS details,
            lines AS count, lines_changed AS npdiff
        FROM cells JOIN runs ON runs.id = cells.run
        WHERE lines IS NOT NULL;
COMMIT;
PRAGMA user_version = 1;

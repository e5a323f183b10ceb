-- A database as commit d06b1b7 wrote it, with a shortened list of packages.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'npbench','001_runs_cells_trials','2026-12-29 13:58:06.815816+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'npbench','002_hosts_sources_metrics','2026-12-29 13:58:06.816867+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'npbench','003_imported_rows','2026-12-29 13:58:06.818973+00:00');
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
, "host" TEXT NOT NULL DEFAULT '');
INSERT INTO "cells" VALUES('1178c071ff326ac9a9a7','11494428ba18','axpy','lab','8d3c097c43ab','axpy','','','','S','','{"N":30}','numpy','NumPy','2.4.6','default','written','plain','21391698a38b',1,2,0,'');
INSERT INTO "cells" VALUES('4bc15c3495ff5b08de3c','11494428ba18','axpy','lab','8d3c097c43ab','axpy','','','','S','','{"N":30}','toy','toy','unknown','gone','written','plain','21391698a38b',1,2,0,'');
INSERT INTO "cells" VALUES('22e0ab81a9e627933abb','11494428ba18','axpy','lab','8d3c097c43ab','axpy','','','','S','','{"N":30}','toy','toy','unknown','default','written','plain','21391698a38b',1,2,0,'');
INSERT INTO "cells" VALUES('0c43b37665235f635e31','931af4c796c7','mine','script','0bd5a748e8ab','mine','','','','default','','{"n":4}','numpy','NumPy','2.4.6','default','written','plain','74a0a273d88f',1,5,0,'');
CREATE TABLE "hosts" (
   "id" TEXT PRIMARY KEY,
   "run" TEXT REFERENCES "runs"("id"),
   "host" TEXT,
   "machine" TEXT,
   "numpy" TEXT,
   "hardware" TEXT,
   "environment" TEXT
);
CREATE TABLE "imported_lcounts" (
   "id" INTEGER PRIMARY KEY,
   "timestamp" INTEGER,
   "benchmark" TEXT,
   "kind" TEXT,
   "domain" TEXT,
   "dwarf" TEXT,
   "mode" TEXT,
   "framework" TEXT,
   "version" TEXT,
   "details" TEXT,
   "count" INTEGER,
   "npdiff" INTEGER
, imported_from TEXT);
CREATE TABLE "imported_results" (
   "id" INTEGER PRIMARY KEY,
   "timestamp" INTEGER,
   "benchmark" TEXT,
   "kind" TEXT,
   "domain" TEXT,
   "dwarf" TEXT,
   "preset" TEXT,
   "mode" TEXT,
   "framework" TEXT,
   "version" TEXT,
   "details" TEXT,
   "validated" INTEGER,
   "time" REAL
, imported_from TEXT);
CREATE TABLE "imported_state" (
   "stale" INTEGER
);
INSERT INTO "imported_state" VALUES(0);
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
INSERT INTO "runs" VALUES('11494428ba18',1.79855268688082194335e+09,'suite','m','2.4.6',NULL,'{"architecture":"x86_64","cores":2,"cpu":"AMD EPYC","gpus":[],"memory_gib":24,"name":"m","os":"Linux-7.3.0-fc-v793-x86_64-with-glibc2.36"}','{"blas":[{"internal_api":"openblas","num_threads":2,"user_api":"blas","version":"0.3.31.188.0"}],"frameworks":{"numpy":"2.4.6","toy":"unknown"},"host":"vm","interpreters":{},"npbench":"0.1.0","packages":{"numpy":"2.4.6"},"python":"3.11.7","unindexed":["npbench"],"variables":{}}','{"cold":false,"cores":[],"frameworks":{"numpy":"builtin","toy":"lab"},"harness":"271e47e1494681b9","home":"/tmp/project","latency":false,"limits":{"call_s":200.0,"load_s":600.0,"memory_bytes":null},"protocol":{"max_seconds":null,"min_samples":2,"min_seconds":0.0,"trials":1},"request":{"benchmarks":["axpy"],"frameworks":["toy"],"origin":null,"overrides":{},"preset":null,"script":null,"suites":["/tmp/project/lab"],"threads":[1],"tolerance":{},"variants":[]},"seed":2157624799,"sources":[{"built_in":true,"files":{"framework_info/numpy.json":"7403f55d1bda3109"},"folder":"/tmp/npbench","suite":"builtin"},{"built_in":false,"files":{"bench_info/axpy.json":"86f779ea65981cf5","benchmarks/axpy/axpy.py":"42b54b7d350fb71b","benchmarks/axpy/axpy_numpy.py":"c46a1afffeb7f2af","benchmarks/axpy/axpy_toy.py":"c46a1afffeb7f2af","benchmarks/axpy/axpy_toy_gone.py":"c46a1afffeb7f2af","framework_info/toy.json":"2a6212be194fcc14"},"folder":"/tmp/project/lab","suite":"lab"}],"trace":"","validate":true}');
INSERT INTO "runs" VALUES('931af4c796c7',1.79855268829816436764e+09,'script','m','2.4.6',NULL,'{"architecture":"x86_64","cores":2,"cpu":"AMD EPYC","gpus":[],"memory_gib":24,"name":"m","os":"Linux-7.3.0-fc-v793-x86_64-with-glibc2.36"}','{"blas":[{"internal_api":"openblas","num_threads":2,"user_api":"blas","version":"0.3.31.188.0"}],"frameworks":{"numpy":"2.4.6"},"host":"vm","interpreters":{},"npbench":"0.1.0","packages":{"numpy":"2.4.6"},"python":"3.11.7","unindexed":["npbench"],"variables":{}}','{"cold":false,"cores":[],"frameworks":{"numpy":"builtin"},"harness":"271e47e1494681b9","home":"/tmp/project","latency":false,"limits":{"call_s":200.0,"load_s":600.0,"memory_bytes":null},"protocol":{"max_seconds":null,"min_samples":2,"min_seconds":0.0,"trials":1},"request":{"benchmarks":[],"frameworks":["numpy"],"origin":null,"overrides":{},"preset":null,"script":"/tmp/project/a/mine.py","suites":[],"threads":[1],"tolerance":{},"variants":[]},"seed":2614954830,"sources":[{"built_in":true,"files":{"framework_info/numpy.json":"7403f55d1bda3109"},"folder":"/tmp/npbench","suite":"builtin"},{"built_in":false,"files":{"mine.py":"71c9570e985f8839"},"folder":"/tmp/project/a","suite":null}],"trace":"","validate":true}');
CREATE TABLE "sources" (
   "id" TEXT PRIMARY KEY,
   "text" TEXT
);
INSERT INTO "sources" VALUES('8d3c097c43ab','def kernel(x, y):
    y += 2 * x
');
INSERT INTO "sources" VALUES('21391698a38b','def kernel(x, y):
    y += 2 * x
');
INSERT INTO "sources" VALUES('0bd5a748e8ab','import numpy as np


def initialize(n=4):
    return np.ones(n)


def kernel(x):
    return 2 * x
');
INSERT INTO "sources" VALUES('74a0a273d88f','import numpy as np


def initialize(n=4):
    return np.ones(n)


def kernel(x):
    return 2 * x
');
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
, "metrics" TEXT);
INSERT INTO "trials" VALUES('c225a60fe7544d908fcf04714d424aa8','1178c071ff326ac9a9a7',0,1.79855268745782589912e+09,'ok','',2,1.41055e-05,4.55075999980181222781e-04,6.3425e-05,0.0,0,36376576,'none','{"device":"cpu","pools":[{"internal_api":"openblas","num_threads":1,"user_api":"blas","version":"0.3.31.188.0"}]}',NULL,'','[22503,5708]',NULL);
INSERT INTO "trials" VALUES('7f1d0678b4344b29b635dd5390abaf39','4bc15c3495ff5b08de3c',0,1.79855268772811961175e+09,'ok','',2,1.3259e-05,4.01277000037225661799e-04,6.4236e-05,0.0,0,36413440,'none','{"device":"cpu","pools":[{"internal_api":"openblas","num_threads":1,"user_api":"blas","version":"0.3.31.188.0"}]}',NULL,'','[21992,4526]',NULL);
INSERT INTO "trials" VALUES('5129000043814eadb80b313086688bb2','22e0ab81a9e627933abb',0,1.7985526880227115154e+09,'ok','',2,1.4176e-05,4.25632000030873314244e-04,6.752e-05,0.0,0,36384768,'none','{"device":"cpu","pools":[{"internal_api":"openblas","num_threads":1,"user_api":"blas","version":"0.3.31.188.0"}]}',NULL,'','[22874,5478]',NULL);
INSERT INTO "trials" VALUES('2ce581503f404eb98f63eb47d21fedae','0c43b37665235f635e31',0,1.79855268882365202905e+09,'ok','',2,7.6915e-06,1.33047000019814731786e-04,5.7876e-05,0.0,0,38760448,'none','{"device":"cpu","pools":[{"internal_api":"openblas","num_threads":1,"user_api":"blas","version":"0.3.31.188.0"}]}',NULL,'','[13590,1793]',NULL);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX "idx_cells_run"
    ON "cells" ("run");
CREATE INDEX "idx_cells_benchmark_framework"
    ON "cells" ("benchmark", "framework");
CREATE INDEX "idx_trials_cell"
    ON "trials" ("cell");
CREATE VIEW "results" AS SELECT id, timestamp, benchmark, kind, domain, dwarf, preset, mode, framework, version, details, validated, time FROM imported_results UNION ALL 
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
        WHERE cells.mode = 'plain' AND origin IS NOT 'imported';
CREATE TRIGGER results_insert INSTEAD OF INSERT ON results BEGIN INSERT INTO imported_results (id, timestamp, benchmark, kind, domain, dwarf, preset, mode, framework, version, details, validated, time) VALUES (NEW.id, NEW.timestamp, NEW.benchmark, NEW.kind, NEW.domain, NEW.dwarf, NEW.preset, NEW.mode, NEW.framework, NEW.version, NEW.details, NEW.validated, NEW.time); END;
CREATE TRIGGER imported_results_insert AFTER insert ON imported_results BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END;
CREATE TRIGGER imported_results_update AFTER update ON imported_results BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END;
CREATE TRIGGER imported_results_delete AFTER delete ON imported_results BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END;
CREATE VIEW "lcounts" AS SELECT id, timestamp, benchmark, kind, domain, dwarf, mode, framework, version, details, count, npdiff FROM imported_lcounts UNION ALL 
        SELECT cells.rowid * 10000000 AS id, 
    CAST(runs.started AS INTEGER) AS timestamp, short_name AS benchmark, kind,
    COALESCE(NULLIF(domain, ''), 'Other') AS domain, dwarf
, 'main' AS mode, framework, version, variant AS details,
            lines AS count, lines_changed AS npdiff
        FROM cells JOIN runs ON runs.id = cells.run
        WHERE lines IS NOT NULL AND origin IS NOT 'imported';
CREATE TRIGGER lcounts_insert INSTEAD OF INSERT ON lcounts BEGIN INSERT INTO imported_lcounts (id, timestamp, benchmark, kind, domain, dwarf, mode, framework, version, details, count, npdiff) VALUES (NEW.id, NEW.timestamp, NEW.benchmark, NEW.kind, NEW.domain, NEW.dwarf, NEW.mode, NEW.framework, NEW.version, NEW.details, NEW.count, NEW.npdiff); END;
CREATE TRIGGER imported_lcounts_insert AFTER insert ON imported_lcounts BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END;
CREATE TRIGGER imported_lcounts_update AFTER update ON imported_lcounts BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END;
CREATE TRIGGER imported_lcounts_delete AFTER delete ON imported_lcounts BEGIN UPDATE imported_state SET stale = 1 WHERE NOT stale; END;
CREATE INDEX "idx_hosts_run"
    ON "hosts" ("run");
COMMIT;
PRAGMA user_version = 3;

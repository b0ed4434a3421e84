-- Run this first. It is Fluss's catalog, with the same options, plus the compaction procedures.
CREATE CATALOG fluss WITH ('type' = 'fluss-dredge', 'bootstrap.servers' = 'localhost:9123');
USE CATALOG fluss;

-- Statements with which MariaDB loses rows, and like ones with which it does not. Each table starts with two rows.
-- The last SELECT shows those that lost some: deduplicated, checked, relisted, holed, hole, hole_copy, detached, history, unversioned and child.
INSTALL SONAME 'ha_blackhole';
CREATE DATABASE d;
USE d;
CREATE TABLE deduplicated (id INT PRIMARY KEY, a INT);
CREATE TABLE checked LIKE deduplicated;
CREATE TABLE widened LIKE deduplicated;
CREATE TABLE holed LIKE deduplicated;
CREATE TABLE repaired (id INT, a INT) ENGINE = MyISAM;
CREATE TABLE sound (id INT, a INT) ENGINE = InnoDB;
CREATE TABLE made (id INT, a INT) ENGINE = 'Blackhole';
RENAME TABLE made TO hole;
CREATE TABLE hole_copy LIKE hole;
CREATE TABLE filled LIKE hole;
ALTER TABLE filled ENGINE InnoDB;
CREATE TABLE relisted (id INT, a INT) PARTITION BY LIST (id) (PARTITION p VALUES IN (1, 2));
CREATE TABLE split LIKE relisted;
CREATE TABLE detached (id INT, a INT) PARTITION BY LIST (id) (PARTITION p VALUES IN (1), PARTITION q VALUES IN (2));
CREATE TABLE history (id INT PRIMARY KEY, a INT) WITH SYSTEM VERSIONING;
CREATE TABLE unversioned LIKE history;
CREATE TABLE parent LIKE history;
CREATE TABLE child (id INT, a INT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO deduplicated VALUES (1, 0), (2, 0);
INSERT INTO checked SELECT * FROM deduplicated;
INSERT INTO widened SELECT * FROM deduplicated;
INSERT INTO holed SELECT * FROM deduplicated;
INSERT INTO repaired SELECT * FROM deduplicated;
INSERT INTO sound SELECT * FROM deduplicated;
INSERT INTO hole SELECT * FROM deduplicated;
INSERT INTO hole_copy SELECT * FROM deduplicated;
INSERT INTO filled SELECT * FROM deduplicated;
INSERT INTO relisted SELECT * FROM deduplicated;
INSERT INTO split SELECT * FROM deduplicated;
INSERT INTO detached SELECT * FROM deduplicated;
INSERT INTO history SELECT * FROM deduplicated;
INSERT INTO unversioned SELECT * FROM deduplicated;
INSERT INTO parent SELECT * FROM deduplicated;
INSERT INTO child SELECT * FROM deduplicated;

ALTER IGNORE TABLE deduplicated ADD UNIQUE (a);
ALTER IGNORE TABLE checked ADD CHECK (id > 1);
ALTER IGNORE TABLE widened ADD COLUMN b INT, ADD KEY (a);
ALTER TABLE holed ENGINE = BLACKHOLE;
REPAIR TABLE repaired, sound;
ALTER TABLE relisted REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1, 3));
ALTER TABLE split REORGANIZE PARTITION p INTO (PARTITION p VALUES IN (1), PARTITION q VALUES IN (3, 2));
ALTER TABLE detached CONVERT PARTITION q TO TABLE apart;
DELETE FROM history WHERE id = 1;
DELETE HISTORY FROM history;
DELETE FROM unversioned WHERE id = 1;
SET system_versioning_alter_history = KEEP;
ALTER TABLE unversioned DROP SYSTEM VERSIONING;
DELETE FROM parent WHERE id = 1;
SELECT (SELECT COUNT(*) FROM deduplicated) deduplicated, (SELECT COUNT(*) FROM checked) checked, (SELECT COUNT(*) FROM widened) widened,
  (SELECT COUNT(*) FROM holed) holed, (SELECT COUNT(*) FROM hole) hole, (SELECT COUNT(*) FROM hole_copy) hole_copy, (SELECT COUNT(*) FROM filled) filled,
  (SELECT COUNT(*) FROM relisted) relisted, (SELECT COUNT(*) FROM split) split, (SELECT COUNT(*) FROM detached) detached,
  (SELECT COUNT(*) FROM history FOR SYSTEM_TIME ALL) history, (SELECT COUNT(*) FROM unversioned) unversioned, (SELECT COUNT(*) FROM child) child;

-- Statements with their text, long names and values, a credential, and sessions that are slow or only seem so.
-- Each value that a page without values must not show holds "private".
--   go run ./cmd/record 8.4.2 record.sql . --binlog-transaction-compression=ON --binlog-rows-query-log-events=ON
CREATE DATABASE a_database_whose_name_takes_all_of_the_sixty_four_characters_000;
USE a_database_whose_name_takes_all_of_the_sixty_four_characters_000;
CREATE TABLE and_a_table_whose_name_takes_all_of_the_sixty_four_characters_00 (
  id VARCHAR(200), side INT, note LONGTEXT, PRIMARY KEY (id, side)
) PARTITION BY LIST (side) (
  PARTITION a_partition_whose_name_is_about_as_long_as_a_name_can_be_made_1 VALUES IN (1),
  PARTITION a_partition_whose_name_is_about_as_long_as_a_name_can_be_made_2 VALUES IN (2));
CREATE TABLE notes (id INT PRIMARY KEY, note LONGTEXT);

BEGIN;
INSERT INTO and_a_table_whose_name_takes_all_of_the_sixty_four_characters_00 VALUES (REPEAT('private', 25), 1, NULL);
UPDATE and_a_table_whose_name_takes_all_of_the_sixty_four_characters_00 SET side = 2;
UPDATE and_a_table_whose_name_takes_all_of_the_sixty_four_characters_00 SET side = 1, note = '</code><img src=x onerror=alert("private")>';
COMMIT;

BEGIN;
INSERT INTO notes VALUES (1, 'private'), (2, 'private'), (3, 'private'), (4, 'private'), (5, CONCAT(REPEAT('x', 500), 'private end'));
DO SLEEP(2);
UPDATE notes SET note = CONCAT(REPEAT('x', 500), 'private finish') WHERE id = 5;
DELETE FROM notes WHERE id IN (1, 2);
DELETE FROM notes WHERE id = 3;
COMMIT;

SET @long = CONCAT('INSERT INTO notes VALUES (7, NULL), (8, NULL) /* ', REPEAT('private ', 7500), '*/');
PREPARE long_statement FROM @long;
BEGIN;
EXECUTE long_statement;
INSERT INTO notes VALUES (9, NULL);
COMMIT;

SET pseudo_thread_id = 50, timestamp = UNIX_TIMESTAMP() - 3600;
INSERT INTO notes VALUES (6, REPEAT('private', 200000));
INSERT INTO mysql.servers (Server_name, Host, Owner, Password) VALUES ('private', 'h', '', 'C0FFEE');
SET binlog_format = STATEMENT;
UPDATE notes SET note = 'private, and logged as a statement: long enough to be among the ten largest transactions' WHERE id = 4;

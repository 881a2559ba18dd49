-- Three logs of 40 transfers each. Transfer n adds the rows 2n-1 and 2n, whose amounts cancel.
CREATE DATABASE bank;
USE bank;
CREATE TABLE ledger (id INT PRIMARY KEY, amount DECIMAL(8, 2) NOT NULL) PARTITION BY HASH (id) PARTITIONS 2;
SET sql_log_bin = 0;
DELIMITER //
CREATE PROCEDURE transfers(n INT, last INT)
WHILE n <= last DO
  START TRANSACTION;
  INSERT INTO ledger VALUES (2 * n - 1, n + 0.25);
  INSERT INTO ledger VALUES (2 * n, -n - 0.25);
  COMMIT;
  SET n = n + 1;
END WHILE//
DELIMITER ;
SET sql_log_bin = 1;
CALL transfers(1, 40);
FLUSH BINARY LOGS;
CALL transfers(41, 80);
FLUSH BINARY LOGS;
CALL transfers(81, 120);

-- A ledger of format 1 and its table, as mysqldump prints them, after undo --where "type = 'UPDATE'" of examples/employees.

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `hr` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `hr`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `employees` (
  `id` int NOT NULL,
  `store_id` int NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci
/*!50100 PARTITION BY RANGE (`store_id`)
(PARTITION p0 VALUES LESS THAN (6) ENGINE = InnoDB,
 PARTITION p1 VALUES LESS THAN (11) ENGINE = InnoDB,
 PARTITION p2 VALUES LESS THAN (16) ENGINE = InnoDB) */;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `employees` VALUES (1,2);
INSERT INTO `employees` VALUES (3,7);
INSERT INTO `employees` VALUES (4,12);

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `binlogsql` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `binlogsql`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `undone` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `event` char(32) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `first_row` int unsigned NOT NULL,
  `last_row` int unsigned NOT NULL,
  `only_columns` text COLLATE utf8mb4_bin NOT NULL,
  `place` varchar(600) COLLATE utf8mb4_bin NOT NULL,
  `undone_at` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (`id`),
  KEY `event` (`event`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='binlogsql format 1';
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `undone` VALUES (1,'8afb886f28484c0d17728a37709f8edd',0,0,'null','binlog.000001:1296','2027-01-04 11:22:12');

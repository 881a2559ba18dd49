-- A checkpoint of format 1, as mysqldump prints it. It is that of a replay of examples/shop with --where "schema_name = 'shop'",
-- which had applied all of its one step when a CHECK constraint, since dropped, kept it from storing the step's end.

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `binlogsql` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `binlogsql`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `replay_checkpoint` (
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `part` varchar(300) COLLATE utf8mb4_bin NOT NULL,
  `state` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`name`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='binlogsql format 1';
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `replay_checkpoint` VALUES ('default','choice','{\"where\":\"schema_name = \'shop\'\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','definitions','{\"first_log\":1}');
INSERT INTO `replay_checkpoint` VALUES ('default','executed','[]');
INSERT INTO `replay_checkpoint` VALUES ('default','owner','\"TBONQ75E472SBPEOFX6LDD43QT\"');
INSERT INTO `replay_checkpoint` VALUES ('default','reached','{\"file\":\"binlog.000001\",\"number\":1,\"position\":158,\"fingerprint\":\"23d435c9946c1020\",\"server_id\":1}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`customers` -1','{\"file\":\"binlog.000004\",\"position\":948,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`orders` 0','{\"file\":\"binlog.000004\",\"position\":47282,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`orders` 1','{\"file\":\"binlog.000004\",\"position\":47359,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`orders` 2','{\"file\":\"binlog.000004\",\"position\":54817,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`orders` 3','{\"file\":\"binlog.000004\",\"position\":48719,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`orders` 4','{\"file\":\"binlog.000004\",\"position\":59886,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`orders` 5','{\"file\":\"binlog.000003\",\"position\":73993,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`shipments` 0','{\"file\":\"binlog.000004\",\"position\":60152,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`shipments` 1','{\"file\":\"binlog.000004\",\"position\":60062,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`shipments` 2','{\"file\":\"binlog.000004\",\"position\":57580,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`shipments` 3','{\"file\":\"binlog.000004\",\"position\":60107,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`shipments` 4','{\"file\":\"binlog.000004\",\"position\":51713,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 0','{\"file\":\"binlog.000004\",\"position\":59567,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 1','{\"file\":\"binlog.000004\",\"position\":45982,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 2','{\"file\":\"binlog.000004\",\"position\":52743,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 3','{\"file\":\"binlog.000004\",\"position\":59508,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 4','{\"file\":\"binlog.000004\",\"position\":58307,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 5','{\"file\":\"binlog.000004\",\"position\":56700,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 6','{\"file\":\"binlog.000004\",\"position\":50869,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step `shop`.`stock` 7','{\"file\":\"binlog.000004\",\"position\":54498,\"until\":\"binlog.000004:60251\"}');
INSERT INTO `replay_checkpoint` VALUES ('default','step statement','{\"file\":\"binlog.000004\",\"position\":571,\"until\":\"binlog.000004:60251\",\"outcome\":\"done\",\"fingerprint\":\"256091a0ae38c3ef03a35d77bfc78f9b\"}');

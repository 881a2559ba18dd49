-- Words in collations that go-mysql-server lacks or gets wrong.
-- Recorded with --binlog-row-metadata=FULL.
SET NAMES utf8mb4;
CREATE DATABASE t;
USE t;
CREATE TABLE words (
  id INT PRIMARY KEY,
  russian VARCHAR(20) CHARACTER SET cp1251, polish CHAR(20) CHARACTER SET latin2, german TEXT COLLATE latin1_german2_ci,
  czech VARCHAR(20) COLLATE utf8mb4_cs_0900_ai_ci, turkish VARCHAR(20) COLLATE utf8mb3_turkish_ci,
  japanese VARCHAR(20) CHARACTER SET cp932, chinese VARCHAR(20) CHARACTER SET gbk, wide VARCHAR(20) COLLATE ucs2_unicode_ci,
  letter ENUM('й', 'и', 'ё', 'е') CHARACTER SET cp1251, letters SET('ž', 'z') CHARACTER SET latin2
);
INSERT INTO words VALUES
  (1, 'е', 'z', 'Müller', 'chata', 'ı', _cp932 0xFBFC, '中', 'ß', 'е', 'z'),
  (2, 'ё', 'ž', 'Mueller', 'hrad', 'I', _cp932 0xEEE0, '啊', 'ss', 'ё', 'ž'),
  (3, 'и', 'Z ', 'Muller', 'cibule', 'i', '高a', '吧', 'SS ', 'и', 'z,ž'),
  (4, 'й', 'ż', 'Straße', 'Čas', 'İ', '高A', 'a', 'é', 'й', ''),
  (5, 'Ё ', 'Ž', 'STRASSE ', 'CHATA', 'j', 'あ', 'A ', 'E', 'е', 'z'),
  (6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
-- 0x98 is no character in cp1251.
CREATE TABLE odd (id INT PRIMARY KEY, russian VARCHAR(20) CHARACTER SET cp1251);
INSERT INTO odd VALUES (1, _cp1251 0xE098), (2, _cp1251 0xC098), (3, 'а?'), (4, '0xE098');

<?php
// Prints what PDO and mysqli make of d.items, on the port that is given.
[$port, $password] = [(int) $argv[1], getenv('MYSQL_PWD')];

function show(string $label, mixed $value): void
{
    echo $label, ' ', addcslashes(serialize($value), "\0..\37\177..\377"), "\n";
}

foreach (['utf8mb4' => 'Zoë €', 'latin1' => "Zo\xEB \x80"] as $charset => $name) {
    foreach ([true, false] as $emulated) {
        $db = new PDO("mysql:host=127.0.0.1;port=$port;dbname=d;charset=$charset", 'binlog', $password, [PDO::ATTR_EMULATE_PREPARES => $emulated]);
        show('begin', [$db->inTransaction(), $db->beginTransaction(), $db->inTransaction()]);
        show('rows', $db->query('SELECT * FROM items')->fetchAll(PDO::FETCH_ASSOC));
        show('commit', [$db->inTransaction(), $db->commit(), $db->inTransaction()]);
        show('rollback', [$db->beginTransaction(), $db->rollBack(), $db->inTransaction()]);
        $query = $db->prepare('SELECT id, :name AS name FROM items WHERE price = :price AND moment > :since AND raw = :raw');
        $query->bindValue('name', $name);
        $query->bindValue('price', 12.5);
        $query->bindValue('since', '2024-01-01');
        $query->bindValue('raw', "\x00\xE9\xFF", PDO::PARAM_LOB);
        show('prepared', [$query->execute(), $query->fetchAll(PDO::FETCH_NUM)]);
        show('columns', $db->query('SHOW COLUMNS FROM items')->fetchAll(PDO::FETCH_COLUMN));
        try {
            $db->query('SELECT * FROM nosuch');
        } catch (PDOException $e) {
            show('error', array_slice($e->errorInfo, 0, 2));
        }
    }
}
show('statistics', preg_match('/^Uptime: \d+  Threads: \d+/', $db->getAttribute(PDO::ATTR_SERVER_INFO)));

$db = new mysqli('127.0.0.1', 'binlog', $password, 'd', $port);
$db->set_charset('cp1251');
$db->query('SET @kept = 1');
show('cp1251', $db->query('SELECT world, @kept FROM items')->fetch_row());
show('change user', [$db->change_user('binlog', $password, 'd'), $db->query('SELECT world, @kept FROM items')->fetch_row()]);

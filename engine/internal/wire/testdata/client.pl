# Prints what DBI makes of d.items, through the driver and on the port that are given.
use strict;
use warnings;
use utf8;
use DBI qw(:sql_types);
use Data::Dumper;

my ($driver, $port) = @ARGV;
($Data::Dumper::Indent, $Data::Dumper::Terse, $Data::Dumper::Useqq, $Data::Dumper::Sortkeys) = (0, 1, 1, 1);
sub show { print Dumper([@_]), "\n" }

for my $on_server (0, 1) {
    my %options = (RaiseError => 1, PrintError => 0, lc($driver) . '_server_prepare' => $on_server);
    $options{mysql_enable_utf8mb4} = 1 if $driver eq 'mysql';
    my $db = DBI->connect("dbi:$driver:database=d;host=127.0.0.1;port=$port", 'binlog', $ENV{MYSQL_PWD}, \%options);
    show 'ping', $db->ping;
    show 'tables', grep { /items|greeting/ } $db->tables(undef, 'd', '%');
    show 'views', map { @$_[1 .. 3] } @{ $db->table_info(undef, 'd', 'greeting', 'VIEW')->fetchall_arrayref };
    my $columns = $db->column_info(undef, 'd', 'items', '____%');    # not doc: DBD::MariaDB fails on a JSON column
    show 'column', @$_{qw(COLUMN_NAME TYPE_NAME DATA_TYPE COLUMN_SIZE DECIMAL_DIGITS ORDINAL_POSITION)}
        for @{ $columns->fetchall_arrayref({}) };
    show 'keys', $db->primary_key(undef, 'd', 'items'), $db->foreign_key_info(undef, 'd', 'items', undef, undef, undef)->fetchall_arrayref;

    $db->begin_work;
    my $query = $db->prepare('SELECT * FROM items WHERE id >= ? AND (western = ? OR western IS NULL) LIMIT ?');
    $query->bind_param(1, 1, SQL_INTEGER);
    $query->bind_param(2, 'café');
    $query->bind_param(3, 5, SQL_INTEGER);
    $query->execute;
    show 'types', $query->{NAME}, $query->{TYPE};
    show 'row', @$_ for @{ $query->fetchall_arrayref };
    show 'commit', $db->commit;
    eval { $db->do('SELECT nosuch FROM items') };
    show 'error', $db->err, $db->state;
}

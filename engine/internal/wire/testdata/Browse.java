import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Browses and queries the employees log as a GUI tool does. */
public class Browse {
    static List<String> column(ResultSet rows, String name) throws SQLException {
        List<String> values = new ArrayList<>();
        while (rows.next()) values.add(rows.getString(name));
        return values;
    }

    public static void main(String[] args) throws Exception {
        String url = "jdbc:mariadb://127.0.0.1:" + args[0] + "/binlog";
        try (Connection connection = DriverManager.getConnection(url, "binlog", System.getenv("MYSQL_PWD"))) {
            DatabaseMetaData meta = connection.getMetaData();
            System.out.println("catalogs " + column(meta.getCatalogs(), "TABLE_CAT"));
            System.out.println("tables " + column(meta.getTables("hr", null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME"));
            for (String name : List.of("position", "commit_time", "new_id")) {
                ResultSet found = meta.getColumns("hr", null, "employees", name);
                found.next();
                System.out.println(name + " " + JDBCType.valueOf(found.getInt("DATA_TYPE")) + " " + !found.getString("REMARKS").isEmpty());
            }
            for (ResultSet none : List.of(
                    meta.getPrimaryKeys("hr", null, "employees"), meta.getIndexInfo("hr", null, "employees", false, true),
                    meta.getImportedKeys("hr", null, "employees"), meta.getExportedKeys("hr", null, "employees"),
                    meta.getProcedures("hr", null, "%"), meta.getFunctions("hr", null, "%"), meta.getProcedureColumns("hr", null, "%", "%"),
                    meta.getTablePrivileges("hr", null, "%"), meta.getColumnPrivileges("hr", null, "employees", "%"),
                    meta.getBestRowIdentifier("hr", null, "employees", 0, true), meta.getSchemas())) {
                System.out.print(none.next() ? "+" : "-");
            }
            System.out.println(" " + meta.getTypeInfo().next() + " " + meta.getTableTypes().next() + " " + connection.isValid(10));
        }
        for (String options : List.of("", "?useServerPrepStmts=true")) {
            try (Connection connection = DriverManager.getConnection(url + options, "binlog", System.getenv("MYSQL_PWD"))) {
                connection.setReadOnly(true);
                connection.setAutoCommit(false);
                PreparedStatement query = connection.prepareStatement(
                        "SELECT new_store_id, ? FROM hr.employees WHERE type = ? AND commit_time > ? AND DATE(commit_time) > ?");
                query.setBigDecimal(1, new BigDecimal("1.50"));
                query.setString(2, "UPDATE");
                query.setTimestamp(3, Timestamp.valueOf("2001-02-03 04:05:06.5"));
                query.setDate(4, java.sql.Date.valueOf("2001-02-03"));
                ResultSet rows = query.executeQuery();
                rows.next();
                System.out.println("query " + rows.getObject(1) + " " + rows.getBigDecimal(2) + " " + connection.getAutoCommit());
                connection.commit();
            }
        }
    }
}

import com.zaxxer.hikari.HikariDataSource;
import java.math.BigDecimal;
import java.sql.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.hive.jdbc.HiveStatement;

/**
 * Uses a JDBC driver as tools do, and prints a line {@code name=outcome} for each step.
 *
 * <p>Arguments: a URL, a query that never ends, and any number of {@code name=URL} to log in with.
 */
public class Tour {
  public static void main(String[] arguments) throws Exception {
    Class.forName("org.apache.hive.jdbc.HiveDriver");
    try (Connection connection = DriverManager.getConnection(arguments[0], "java", "")) {
      statements(connection);
      browse(connection);
      interrupt(connection, arguments[1]);
    }
    step("pool", () -> pool(arguments[0]));
    for (String login : Arrays.copyOfRange(arguments, 2, arguments.length)) {
      String[] nameAndUrl = login.split("=", 2);
      step(nameAndUrl[0], () -> {
        try (Connection connection = DriverManager.getConnection(nameAndUrl[1])) {
          return rows(connection.createStatement().executeQuery("SELECT current_user()"));
        }
      });
    }
    System.exit(0);
  }

  static void statements(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    statement.execute("CREATE TABLE t (id INT, name STRING, price DECIMAL(6,2), seen TIMESTAMP, tags ARRAY<INT>,"
        + " PRIMARY KEY (id) DISABLE) STORED AS PARQUET");
    PreparedStatement insert = connection.prepareStatement("INSERT INTO t SELECT ?, ?, ?, ?, array(1, 2)");
    insert.setInt(1, 7);
    insert.setString(2, "it's");
    insert.setBigDecimal(3, new BigDecimal("1.5"));
    insert.setString(4, "2024-01-31 10:00:00.5");
    step("update count", insert::executeUpdate);
    PreparedStatement select = connection.prepareStatement("SELECT * FROM t WHERE name = ?");
    select.setString(1, "it's");
    step("prepared", () -> rows(select.executeQuery()));
    step("result metadata", () -> {
      ResultSetMetaData columns = select.executeQuery().getMetaData();
      return List.of(columns.getColumnLabel(3), columns.getColumnTypeName(3), columns.getPrecision(3), columns.getScale(3));
    });
    step("newer types", () -> rows(statement.executeQuery(
        "SELECT INTERVAL 1 DAY, CAST('2024-01-31 10:00:00' AS TIMESTAMP WITH LOCAL TIME ZONE), NULL")));
    step("rewind", () -> {
      ResultSet result = connection.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY)
          .executeQuery("SELECT id FROM t");
      rows(result);
      result.beforeFirst();
      return rows(result);
    });
    step("log", () -> {
      statement.execute("SELECT name, count(*) FROM t GROUP BY name");
      return ((HiveStatement) statement).getQueryLog().contains("INFO  : Total jobs = 1");
    });
    step("query id", () -> ((HiveStatement) statement).getQueryId().startsWith("skep_"));
    step("client info", () -> {
      connection.setClientInfo("ApplicationName", "Tour");
      return true;
    });
    step("error", () -> statement.execute("SELECT * FROM absent"));
  }

  /** The walk that DBeaver makes to fill its tree. */
  static void browse(Connection connection) throws SQLException {
    DatabaseMetaData catalog = connection.getMetaData();
    String schema = connection.getSchema();
    step("product", () -> catalog.getDatabaseProductName() + " " + catalog.getDatabaseMajorVersion());
    step("valid", () -> connection.isValid(5));
    step("catalogs", () -> rows(catalog.getCatalogs()));
    step("schemas", () -> rows(catalog.getSchemas(), "TABLE_SCHEM").contains(List.of(schema)));
    step("table types", () -> rows(catalog.getTableTypes()));
    step("types", () -> rows(catalog.getTypeInfo()).size());
    step("tables", () -> rows(catalog.getTables(null, schema, "%", null), "TABLE_NAME", "TABLE_TYPE"));
    step("columns", () -> rows(catalog.getColumns(null, schema, "t", "%"), "COLUMN_NAME", "DATA_TYPE"));
    step("keys", () -> rows(catalog.getPrimaryKeys(null, schema, "t"), "COLUMN_NAME"));
    step("references", () -> rows(catalog.getCrossReference(null, schema, "t", null, null, null)));
    step("functions", () -> rows(catalog.getFunctions(null, null, "uppe%"), "FUNCTION_NAME"));
    step("definition", () -> rows(connection.createStatement().executeQuery("SHOW CREATE TABLE t")).size() > 5);
  }

  static void interrupt(Connection connection, String endless) throws SQLException {
    Statement statement = connection.createStatement();
    new Timer().schedule(new TimerTask() {
      public void run() {
        step("cancel call", () -> {
          statement.cancel();
          return true;
        });
      }
    }, 400);
    step("cancel", () -> statement.execute(endless));
    Statement limited = connection.createStatement();
    limited.setQueryTimeout(1);
    step("timeout", () -> limited.execute(endless));
  }

  static int pool(String url) {
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(url);
      pool.setMaximumPoolSize(3);
      return IntStream.range(0, 20).parallel().map(number -> {
        try (Connection connection = pool.getConnection()) {
          return (int) rows(connection.createStatement().executeQuery("SELECT id * " + number + " FROM t")).get(0).get(0);
        } catch (SQLException error) {
          throw new IllegalStateException(error);
        }
      }).sum();
    }
  }

  /** The named columns, or all. */
  static List<List<Object>> rows(ResultSet result, String... names) throws SQLException {
    List<List<Object>> rows = new ArrayList<>();
    while (result.next()) {
      List<Object> row = new ArrayList<>();
      for (int i = 0; i < (names.length > 0 ? names.length : result.getMetaData().getColumnCount()); i++) {
        row.add(names.length > 0 ? result.getObject(names[i]) : result.getObject(i + 1));
      }
      rows.add(row);
    }
    return rows;
  }

  static void step(String name, Callable<Object> action) {
    String outcome;
    try {
      outcome = String.valueOf(action.call());
    } catch (SQLException error) {
      outcome = "failed " + error.getSQLState() + " " + error.getErrorCode() + " " + error.getMessage();
    } catch (Exception | LinkageError error) {
      outcome = "failed " + error;
    }
    System.out.println(name + "=" + outcome.replace('\n', ' '));
  }
}

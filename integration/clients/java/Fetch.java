import java.sql.*;

/** Reads every cell of a query twice, and prints the rows and the best seconds. Arguments: URL and query. */
public class Fetch {
  public static void main(String[] arguments) throws Exception {
    try (Connection connection = DriverManager.getConnection(arguments[0], "java", "")) {
      long rows = 0;
      long best = Long.MAX_VALUE;
      for (int run = 0; run < 2; run++) {
        long started = System.nanoTime();
        try (Statement statement = connection.createStatement(); ResultSet result = statement.executeQuery(arguments[1])) {
          int width = result.getMetaData().getColumnCount();
          for (rows = 0; result.next(); rows++) {
            for (int column = 1; column <= width; column++) {
              result.getObject(column);
            }
          }
        }
        best = Math.min(best, System.nanoTime() - started);
      }
      System.out.println(rows + " " + best / 1e9);
    }
  }
}

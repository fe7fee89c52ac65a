package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The retail example equals the same features in DuckDB's SQL, on every line that has a customer. */
@Tag("long")
class RetailTest {
    private static final Path ARCHIVE = HandbookTest.SHARED.resolve("data/retail/online-retail-by-day.tar.gz");

    @TempDir
    Path folder;

    @Test
    void equalsDuckDb() throws Exception {
        assumeTrue(Files.exists(ARCHIVE), "the outside data is not at " + ARCHIVE);
        assertThat(new ProcessBuilder("tar", "xzf", ARCHIVE.toString(), "-C", folder.toString())
                        .inheritIO()
                        .start()
                        .waitFor())
                .isZero();
        Path published;
        try (Freshet server = Freshet.serve(folder, "--pipeline retail");
                Stream<Path> days = Files.list(folder.resolve("by-day"))) {
            Freshet load = Freshet.run(
                            folder,
                            "load lines --wait --server " + server.url(),
                            days.sorted().toArray())
                    .succeeded();
            assertThat(load.stdout()).isEqualTo("Loaded 541909 events.\n");
            assertThat(load.stderr()).contains("135080 of them have no 'customer_id'");
            published = Freshet.run(folder, "published retail --server", server.url())
                    .succeeded()
                    .stdoutFile();
        }

        String sql;
        try (InputStream in = RetailTest.class.getResourceAsStream("retail.sql")) {
            sql = new String(in.readAllBytes(), UTF_8)
                    .replace("$DAYS", folder.resolve("by-day").toString())
                    .replace("$PUBLISHED", published.toString());
        }
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duck.createStatement()) {
            statement.execute(sql);
            assertThat(texts(statement, "SELECT count(*) FROM published")).containsExactly("541909");
            assertThat(texts(statement, "SELECT count(*) FROM expected")).containsExactly("406829");
            assertThat(texts(
                            statement,
                            "SELECT wrong::VARCHAR FROM (FROM expected EXCEPT ALL FROM published) wrong LIMIT 5"))
                    .as("rows that Freshet did not give")
                    .isEmpty();
        }
    }

    private static List<String> texts(Statement statement, String query) throws Exception {
        List<String> texts = new ArrayList<>();
        try (ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                texts.add(rows.getString(1));
            }
        }
        return texts;
    }
}

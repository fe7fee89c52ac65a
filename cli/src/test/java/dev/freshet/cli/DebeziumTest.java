package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Column;
import dev.freshet.api.DecimalScale;
import dev.freshet.api.Definitions;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import dev.freshet.client.FeatureValues;
import dev.freshet.client.FreshetClient;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * PostgreSQL, through Debezium in a Kafka Connect worker, to features.
 */
@Tag("stack")
@Timeout(400)
class DebeziumTest {
    /** One source reads events with their schemas, and one those without. */
    static final class Accounts implements Pipeline {
        record Account(
                long id,
                @DecimalScale(2) BigDecimal credit,
                BigDecimal rate,
                Instant born,
                Instant opened,
                Instant seen) {}

        @Override
        public void define(Definitions define) {
            var id = define.entity("id", Long.class);
            for (String name : List.of("typed", "bare")) {
                var row = define.source(name, Account.class)
                        .debezium()
                        .by(id, Account::id)
                        .latest();
                List<Column<Account, ?>> columns =
                        List.of(Account::credit, Account::rate, Account::born, Account::opened, Account::seen);
                Features features = Features.of(IntStream.range(0, columns.size())
                        .mapToObj(i -> row.get(columns.get(i)).named(name + i))
                        .toList());
                define.service(name, features);
            }
        }
    }

    @TempDir
    Path folder;

    private Path postgres;
    private int port;

    @Test
    void aSnapshotAnInsertAnUpdateAndADeleteEachShowInARead() throws Exception {
        startPostgres();
        Process connect = null;
        try (Freshet broker = Freshet.start(folder, "broker --port 0").ready();
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker.brokers()))) {
            sql(
                    "CREATE TABLE accounts (id bigint PRIMARY KEY, credit numeric(12, 2) NOT NULL, rate numeric, born date, opened timestamp, seen timestamptz)");
            String values = "1234.50, 0.000125, '1960-02-03', '2018-04-01 00:00:31.25', '2018-04-01 02:00:31+02')";
            sql("INSERT INTO accounts VALUES (1, " + values);
            admin.createTopics(Stream.of("typed", "bare")
                            .map(name -> new NewTopic(name + ".public.accounts", 2, (short) 1))
                            .toList())
                    .all()
                    .get();
            try (Freshet server = Freshet.serve(
                            folder,
                            "--name bank --topic typed=typed.public.accounts --topic bare=bare.public.accounts --bootstrap-servers "
                                    + broker.brokers(),
                            "--pipeline",
                            Accounts.class.getName());
                    FreshetClient client = FreshetClient.connect(server.grpcAddress())) {
                connect = startConnect(broker.brokers());
                String rest = " 0.000125 1960-02-03T00:00:00Z 2018-04-01T00:00:31.250Z 2018-04-01T00:00:31Z";

                awaitRow(client, 1, "1234.5" + rest);
                sql("INSERT INTO accounts VALUES (2, " + values);
                awaitRow(client, 2, "1234.5" + rest);
                sql("UPDATE accounts SET credit = -0.07 WHERE id = 2");
                awaitRow(client, 2, "-0.07" + rest);
                sql("DELETE FROM accounts WHERE id = 1");
                awaitRow(client, 1, "- - - - -");
                sql("BEGIN; DELETE FROM accounts WHERE id = 2; INSERT INTO accounts VALUES (2, " + values + "; COMMIT");
                awaitRow(client, 2, "1234.5" + rest);

                assertThat(Freshet.run(folder, "dead-letters --server", server.url())
                                .succeeded()
                                .stdout())
                        .isEmpty();
            }
        } finally {
            if (connect != null) {
                connect.destroyForcibly().waitFor();
            }
            asDatabaseUser("pg_ctl", "stop", "-m", "immediate", "-D", "database");
        }
    }

    private static void awaitRow(FreshetClient client, long id, String expected) {
        for (String name : List.of("typed", "bare")) {
            await().atMost(Freshet.PATIENCE).untilAsserted(() -> {
                FeatureValues row = client.service(name).get(Map.of("id", id)).features();
                assertThat(IntStream.range(0, 5)
                                .mapToObj(i -> i < 2
                                        ? row.decimal(name + i).map(BigDecimal::toPlainString)
                                        : row.time(name + i).map(Instant::toString))
                                .map(value -> value.orElse("-"))
                                .collect(Collectors.joining(" ")))
                        .as(name)
                        .isEqualTo(expected);
            });
        }
    }

    private void startPostgres() throws Exception {
        try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
            postgres = versions.max(Comparator.naturalOrder()).orElseThrow().resolve("bin");
        }
        port = Freshet.freePort();
        Files.setPosixFilePermissions(folder, java.nio.file.attribute.PosixFilePermissions.fromString("rwxrwxrwx"));
        asDatabaseUser("initdb", "-A", "trust", "-U", "postgres", "-D", "database");
        asDatabaseUser(
                "pg_ctl",
                "start",
                "-D",
                "database",
                "-l",
                "database.log",
                "-o",
                "-c wal_level=logical -c listen_addresses=127.0.0.1 -c unix_socket_directories= -p " + port);
    }

    /** PostgreSQL refuses to run as root. */
    private void asDatabaseUser(String program, String... arguments) throws Exception {
        Stream<String> user = System.getProperty("user.name").equals("root")
                ? Stream.of("runuser", "-u", "postgres", "--")
                : Stream.empty();
        Stack.run(
                folder,
                Stream.of(user, Stream.of(postgres.resolve(program)), Stream.of(arguments))
                        .flatMap(words -> words)
                        .toArray());
    }

    private void sql(String statement) throws Exception {
        Stack.run(folder, postgres.resolve("psql"), "-h", "127.0.0.1", "-p", port, "-U", "postgres", "-c", statement);
    }

    private Process startConnect(String brokers) throws IOException {
        String json = "org.apache.kafka.connect.json.JsonConverter";
        Path plugins = Files.createDirectory(folder.resolve("plugins"));
        Files.createSymbolicLink(plugins.resolve("debezium"), Stack.INSTALLED.resolve("debezium"));
        Files.write(
                folder.resolve("worker.properties"),
                List.of(
                        "bootstrap.servers=" + brokers,
                        "listeners=http://127.0.0.1:" + Freshet.freePort(),
                        "key.converter=" + json,
                        "value.converter=" + json,
                        "offset.storage.file.filename=offsets",
                        "plugin.path=" + plugins,
                        "plugin.discovery=service_load"));
        for (String name : List.of("typed", "bare")) {
            Files.write(
                    folder.resolve(name + ".properties"),
                    List.of(
                            "name=" + name,
                            "connector.class=io.debezium.connector.postgresql.PostgresConnector",
                            "plugin.name=pgoutput",
                            "topic.prefix=" + name,
                            "slot.name=" + name,
                            "publication.name=" + name,
                            "database.hostname=127.0.0.1",
                            "database.port=" + port,
                            "database.user=postgres",
                            "database.dbname=postgres",
                            "key.converter=" + json,
                            "value.converter=" + json,
                            "key.converter.schemas.enable=" + name.equals("typed"),
                            "value.converter.schemas.enable=" + name.equals("typed")));
        }

        return new ProcessBuilder(
                        Stack.JAVA.toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx1g",
                        "-cp",
                        Stack.INSTALLED.resolve("connect/*").toString(),
                        "org.apache.kafka.connect.cli.ConnectStandalone",
                        "worker.properties",
                        "typed.properties",
                        "bare.properties")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(Stack.INSTALLED.resolve("connect.log").toFile())
                .start();
    }
}

package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import dev.freshet.api.Definitions;
import dev.freshet.api.Keyed;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.examples.recommend.Recommend;
import dev.freshet.store.value.Format;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The data folder that each format version has left, broker and all, opens whole. Neither the folders nor {@link
 * Stored} may ever change.
 */
@Tag("long")
@Tag("alone")
class FixtureTest {
    private static final Path FIXTURES = Path.of(System.getProperty("freshet.root"), "system-tests/src/test/fixtures");
    private static final String SERVE = "--pipeline dev.freshet.cli.FixtureTest$Stored --partitions 1 --threads 1";
    private static final int SALES = 100;

    /** Something of every kind that is stored. */
    static final class Stored implements Pipeline {
        record Sale(long id, Instant at, long card, String shop, BigDecimal amount) {}

        record Shop(Instant at, String shop, long kind) {}

        @Override
        public void define(Definitions define) {
            define(define, perCard -> {});
        }

        void define(Definitions define, Consumer<Keyed<Sale>> more) {
            var card = define.entity("card", Long.class);
            var shop = define.entity("shop", String.class);
            var sales =
                    define.source("sales", Sale.class).at(Sale::at).id(Sale::id).history(Windows.days(1));
            var kind = define.source("shops", Shop.class)
                    .at(Shop::at)
                    .by(shop, Shop::shop)
                    .latest()
                    .get(Shop::kind);
            var perCard = sales.by(card, Sale::card);
            var month = Windows.last(Windows.days(30));
            var count = perCard.count("count", month);
            var total = perCard.sum("total", Sale::amount, Windows.lifetime());
            define.service(
                    "card",
                    count,
                    total,
                    perCard.count("coarse", month.withResolution(Windows.days(1))),
                    perCard.of(Sale::shop).approximateDistinct("shops", month),
                    perCard.where(kind.is(5)).count("of_kind", month),
                    perCard.sessions(Windows.hours(2)).count("visits", month),
                    perCard.of(Sale::id).last("ids", 2, month));
            more.accept(perCard);
            define.publishFinals("years", perCard.count("years", Windows.tumbling(Windows.days(36_500))));
            define.scorer("sales", define.service("sales", sales, count, total, kind));
        }
    }

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"1, true", "1, false", "2, false"})
    void opensWhole(int format, boolean withLocalState) throws Exception {
        unzip(fixture(format), withLocalState);
        try (Freshet server = Freshet.serve(folder, SERVE)) {
            Files.write(
                    folder.resolve("more.csv"),
                    List.of("id,at,card,shop,amount", sale(SALES - 1, 1), sale(SALES, 1), sale(-1, 2)));
            run(server, "load sales more.csv --wait");

            assertThat(run(server, "get card card=1 --as-of 2020-01-06")
                            .jsonLines()
                            .get(0)
                            .get("values")
                            .toString())
                    .isEqualTo(
                            "{\"count_30d\":101,\"total\":25.25,\"coarse_30d\":101,\"shops_30d\":2,\"of_kind_30d\":51,\"visits_30d\":1,\"ids_30d\":[100,99]}");
            assertThat(run(server, "get card card=2 --as-of 2020-01-06")
                            .jsonLines()
                            .get(0)
                            .at("/values/count_30d")
                            .asInt(-1))
                    .as("an erased card")
                    .isZero();
            assertThat(run(server, "scores sales").jsonLines())
                    .filteredOn(score -> score.get("id").asInt() >= 0)
                    .hasSize(SALES + 1)
                    .allMatch(score -> score.get("model").asText().startsWith("model.onnx@v1:")
                            && score.at("/features/count_30d").asInt()
                                    == score.get("id").asInt() + 1);
        }
    }

    /** The stored pipeline, and more. */
    static final class Wider implements Pipeline {
        @Override
        public void define(Definitions define) {
            new Stored()
                    .define(
                            define,
                            perCard -> define.service(
                                    "more",
                                    perCard.count("count", Windows.last(Windows.days(90))),
                                    perCard.max("largest", Stored.Sale::id, Windows.last(Windows.days(30)))));
        }
    }

    @Test
    void theFirstReleasesStateTakesAdditionsAtItsUpgrade() throws Exception {
        unzip(fixture(1), true);
        try (Freshet server = Freshet.serve(folder, SERVE.replace("Stored", "Wider"))) {
            await().atMost(Freshet.TIMEOUT)
                    .until(() ->
                            !new Http(server.url()).get("/v1/status").body().contains("backfilling"));
            assertThat(run(server, "get more card=1 --as-of 2020-01-06")
                            .jsonLines()
                            .get(0)
                            .get("values")
                            .toString())
                    .isEqualTo("{\"count_90d\":100,\"largest_30d\":99}");
            assertThat(run(server, "get more card=2 --as-of 2020-01-06")
                            .jsonLines()
                            .get(0)
                            .at("/values/count_90d")
                            .asInt(-1))
                    .as("an erased card")
                    .isZero();
            assertThat(run(server, "scores sales").jsonLines()).as("none again").hasSize(SALES + 1);
        }
    }

    /** A new format version gets its folder from here. */
    @Test
    void thePresentFormatHasAFixture() throws Exception {
        if (Files.exists(fixture(Format.LATEST))) {
            return;
        }
        try (InputStream model = Recommend.class.getResourceAsStream("recommend.onnx")) {
            Files.copy(model, folder.resolve("model.onnx"));
        }
        Files.write(
                folder.resolve("sales.csv"),
                Stream.concat(
                                Stream.of("id,at,card,shop,amount", sale(-2, 2)),
                                IntStream.range(0, SALES).mapToObj(id -> sale(id, 1)))
                        .toList());
        Files.write(folder.resolve("shops.csv"), List.of("at,shop,kind", "2019-12-01,s0,5", "2019-12-01,s1,6"));
        try (Freshet server = Freshet.serve(folder, SERVE)) {
            for (String command : List.of(
                    "model deploy sales model.onnx",
                    "load sales sales.csv --with shops=shops.csv --wait",
                    "erase card=2")) {
                run(server, command);
            }
            server.stop();
        }
        // It holds a second revision too, and its backfill.
        try (Freshet server = Freshet.serve(folder, SERVE.replace("Stored", "Wider"))) {
            await().atMost(Freshet.TIMEOUT)
                    .until(() ->
                            !new Http(server.url()).get("/v1/status").body().contains("backfilling"));
            server.stop();
        }
        zip(fixture(Format.LATEST));
        fail("Commit " + fixture(Format.LATEST) + ", and add its version to the test above.");
    }

    private static String sale(int id, int card) {
        return id + "," + Instant.parse("2020-01-01T00:00:00Z").plus(Duration.ofHours(id < 0 ? SALES : id)) + "," + card
                + ",s" + Math.abs(id % 2) + ",0.25";
    }

    private static Path fixture(int format) {
        return FIXTURES.resolve("format-" + format + ".zip");
    }

    private Freshet run(Freshet server, String words) throws Exception {
        try (Freshet command = Freshet.start(folder, words, "--server", server.url())) {
            try {
                await().atMost(Freshet.TIMEOUT).until(() -> !command.isRunning());
            } catch (ConditionTimeoutException hung) {
                fail("'%s' hangs.%n%s%nThe server:%n%s", words, command.withThreads(), server.withThreads());
            }
            return command.succeeded();
        }
    }

    private void zip(Path fixture) throws IOException {
        Files.createDirectories(FIXTURES);
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(fixture));
                Stream<Path> files = Files.walk(folder.resolve("freshet-data"))) {
            // RocksDB's logs are for people, and name this machine's folders.
            for (Path file : files.filter(path -> Files.isRegularFile(path)
                            && !path.getFileName().toString().startsWith("LOG"))
                    .toList()) {
                zip.putNextEntry(new ZipEntry(folder.relativize(file).toString()));
                Files.copy(file, zip);
            }
        }
    }

    private void unzip(Path fixture, boolean withLocalState) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(fixture))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                if (withLocalState || !entry.getName().startsWith("freshet-data/state/")) {
                    Files.createDirectories(folder.resolve(entry.getName()).getParent());
                    Files.copy(zip, folder.resolve(entry.getName()));
                }
            }
        }
    }
}

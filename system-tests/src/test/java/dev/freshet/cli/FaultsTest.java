package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.broker.TestBroker;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * The Handbook's April is loaded a day at a time into three instances, with a seeded fault in the middle of each day.
 */
@ExtendWith(TestBroker.Shared.class)
class FaultsTest {
    private static final long SEED = Long.getLong("freshet.seed", 1);
    private static final int FAULTS = 20;
    private static final String SERVE = "--pipeline handbook --name april --partitions 4 " + HandbookTest.MODEL;

    private enum Fault {
        KILL,
        PAUSE,
        WIPE,
        JOIN,
        ROLLING_RESTART,
        PAUSE_WHILE_IDLE,
        KILL_BROKER
    }

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    private final Random random = new Random(SEED);
    private final Deque<Path> days = new ArrayDeque<>();
    private Instances instances;
    private Brokers brokers;
    private int daysPerFault = 1;

    @BeforeEach
    void splitApril() throws IOException {
        assumeTrue(Files.exists(HandbookTest.fileOf("04")), "the outside data is not at " + HandbookTest.SHARED);
        try (InputStream in = new GZIPInputStream(Files.newInputStream(HandbookTest.fileOf("04")))) {
            List<String> lines = new String(in.readAllBytes(), UTF_8).lines().toList();
            Map<String, List<String>> byDay = lines.stream()
                    .skip(1)
                    .collect(Collectors.groupingBy(
                            line -> line.substring(line.indexOf(',') + 1, line.indexOf(' ')),
                            TreeMap::new,
                            Collectors.toList()));
            for (Map.Entry<String, List<String>> day : byDay.entrySet()) {
                day.getValue().add(0, lines.get(0));
                days.add(Files.write(folder.resolve(day.getKey() + ".csv"), day.getValue()));
            }
        }
    }

    /** The short form. Nine days reach past the seven by which the terminals' features are delayed. */
    @Test
    @Tag("long")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void killsUnderLoadLoseAndRepeatNoScore() throws Exception {
        try (Instances started = new Instances(folder, TestBroker.shared().address(), 3, SERVE)) {
            instances = started;
            daysPerFault = 4;
            inject(Fault.KILL, 0, 2);
            inject(Fault.WIPE, 1, 0);
            load(0, "--wait ", days.remove());

            long unsent = 0;
            for (Path day : days) {
                unsent += Files.readAllLines(day).size() - 1;
            }
            Path scores = Freshet.run(
                            folder, "scores handbook --server", instances.get(1).url())
                    .succeeded()
                    .stdoutFile();
            assertThat(HandbookTest.verdictOn(scores, List.of("04")).text())
                    .isEqualToIgnoringNewLines("288062 rows: 0 wrong, " + unsent + " missing, 0 repeated, 0 unknown");
            assertThat(instances.send(2, "/v1/dead-letters", null).body()).isEmpty();
        }
    }

    @Test
    @Tag("faults")
    @Tag("alone")
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void on128PartitionsThroughAKill() throws Exception {
        try (Freshet broker = Freshet.start(folder, "broker --port 0").ready();
                Instances started = new Instances(
                        folder, broker.brokers(), 3, SERVE.replace("--partitions 4", "--partitions 128"))) {
            instances = started;
            daysPerFault = 15;
            inject(Fault.KILL, 0, 2);
            finish();
        }
    }

    @Test
    @Tag("faults")
    @Tag("alone")
    @Timeout(value = 45, unit = TimeUnit.MINUTES)
    void onOneBroker() throws Exception {
        try (Freshet broker = Freshet.start(folder, "broker --port 0").ready();
                Instances started = new Instances(folder, broker.brokers(), 3, SERVE)) {
            instances = started;
            injectAll(List.of(
                    Fault.KILL,
                    Fault.PAUSE,
                    Fault.WIPE,
                    Fault.JOIN,
                    Fault.PAUSE_WHILE_IDLE,
                    Fault.KILL,
                    Fault.ROLLING_RESTART));
            finish();
        }
    }

    @Test
    @Tag("faults")
    @Tag("alone")
    @Timeout(value = 45, unit = TimeUnit.MINUTES)
    void onThreeBrokersAndThroughTheLossOfAll() throws Exception {
        try (Brokers kafka = new Brokers(folder);
                Instances started = new Instances(folder, kafka.address(), 3, SERVE)) {
            brokers = kafka;
            instances = started;
            checkReplication();
            injectAll(List.of(
                    Fault.KILL_BROKER,
                    Fault.KILL,
                    Fault.PAUSE,
                    Fault.KILL_BROKER,
                    Fault.WIPE,
                    Fault.PAUSE_WHILE_IDLE,
                    Fault.KILL_BROKER,
                    Fault.JOIN,
                    Fault.KILL,
                    Fault.ROLLING_RESTART));
            loseAllBrokers();
            finish();
        }
    }

    private void checkReplication() throws Exception {
        List<ConfigResource> topics = brokers.admin().listTopics().names().get().stream()
                .map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name))
                .toList();
        assertThat(brokers.admin().describeConfigs(topics).all().get())
                .hasSize(13)
                .allSatisfy((topic, config) -> {
                    assertThat(config.get("min.insync.replicas").value())
                            .as(topic.name())
                            .isEqualTo("2");
                    assertThat(config.get("unclean.leader.election.enable").value())
                            .isEqualTo("false");
                    assertThat(config.get("cleanup.policy").value().equals("compact"))
                            .isEqualTo(topic.name().matches(".*-(changelog|control)"));
                });
        brokers.awaitInSync();
    }

    private void injectAll(List<Fault> kinds) throws Exception {
        List<Fault> faults = new ArrayList<>(IntStream.range(0, FAULTS)
                .mapToObj(i -> kinds.get(i % kinds.size()))
                .toList());
        Collections.shuffle(faults, random);
        for (Fault fault : faults) {
            int victim = random.nextInt(3);
            long start = System.nanoTime();
            inject(fault, victim, (victim + 1 + random.nextInt(2)) % 3);
            System.out.printf(
                    "%s of %d: over in %d s%n",
                    fault, victim, Duration.ofNanos(System.nanoTime() - start).toSeconds());
        }
    }

    private void inject(Fault fault, int victim, int survivor) throws Exception {
        if (fault == Fault.PAUSE_WHILE_IDLE) {
            instances.awaitOwned(survivor, 3);
            instances.get(victim).signal("STOP");
        }
        // The command would go on until the events are counted, and the fault must fall before that.
        try (Freshet load = startLoad(
                survivor, "", Stream.generate(days::remove).limit(daysPerFault).toArray(Path[]::new))) {
            load.printed("Sending  [" + "#".repeat(30) + "] 100%");
        }
        // The day is in Kafka, and takes the pipeline a second or two. This chooses where in that the fault falls.
        LockSupport.parkNanos(Duration.ofMillis(random.nextInt(500)).toNanos());
        switch (fault) {
            case KILL, WIPE -> {
                instances.get(victim).kill();
                if (fault == Fault.WIPE) {
                    Utils.delete(instances.folderOf(victim).toFile());
                }
                instances.start(victim).ready();
            }
            case PAUSE -> {
                instances.get(victim).signal("STOP");
                instances.awaitOwned(survivor, 2);
                instances.get(victim).signal("CONT");
            }
            case PAUSE_WHILE_IDLE -> {
                // Long enough that silence would have released the lookups, and short of the group's timeout.
                await().atMost(Freshet.TIMEOUT)
                        .until(() -> read(survivor).get("lag_ms").asLong(Long.MAX_VALUE) > 4000);
                instances.get(victim).signal("CONT");
            }
            case JOIN -> {
                instances.start(3).ready();
                instances.awaitOwned(survivor, 4);
                instances.get(3).stop();
            }
            case ROLLING_RESTART -> {
                for (int number = 0; number < 3; number++) {
                    instances.get(number).stop();
                    instances.start(number).ready();
                }
            }
            case KILL_BROKER -> {
                brokers.kill(victim);
                instances.awaitOwned(survivor, 3);
                load(survivor, "--wait ", days.remove());
                brokers.start(victim);
                brokers.awaitInSync();
            }
        }
        instances.awaitOwned(survivor, 3);
    }

    private void loseAllBrokers() throws Exception {
        load(0, "--wait ", days.remove());
        JsonNode before = read(0).get("values");
        assertThat(before.get("customer_count_30d").asInt()).isPositive();
        IntStream.range(0, Brokers.COUNT).forEach(brokers::kill);
        long lostAt = System.nanoTime();

        // It is a retry, so it changes nothing if it should be written after all.
        HttpResponse<String> append = instances.send(
                1,
                "/v1/events/transactions",
                Map.of(
                        "transaction_id",
                        0,
                        "tx_datetime",
                        "2018-04-01 00:00:31",
                        "customer_id",
                        596,
                        "terminal_id",
                        3156,
                        "tx_amount",
                        57.16,
                        "tx_fraud",
                        0));
        assertThat(append.statusCode()).isEqualTo(503);
        assertThat(append.body()).contains("Kafka did not acknowledge");
        Set<String> seen = new TreeSet<>();
        for (long down = 0;
                down < 75_000;
                down = Duration.ofNanos(System.nanoTime() - lostAt).toMillis()) {
            JsonNode row = read(random.nextInt(3));
            String status = row.at("/statuses/customer_count_30d").asText();
            seen.add(status);
            if (status.equals("UNAVAILABLE")) {
                assertThat(row.at("/values/customer_count_30d").isNull()).isTrue();
            } else {
                assertThat(row.get("values")).isEqualTo(before);
                assertThat(row.get("lag_ms").asLong()).isGreaterThanOrEqualTo(down);
                // The window opens 32 s before April's first event.
                assertThat(status).isEqualTo(row.get("lag_ms").asLong() > 60_000 ? "LAGGING" : "WARMING");
            }
        }
        System.out.println("Without brokers, reads were " + seen);

        for (int node = 0; node < Brokers.COUNT; node++) {
            brokers.start(node);
        }
        instances.awaitOwned(0, 3);
        assertThat(read(1).get("values")).isEqualTo(before);
    }

    private void finish() throws Exception {
        load(0, "--wait ", days.toArray(Path[]::new));
        HandbookTest.check(folder, instances.get(1), List.of("04"));
        assertThat(instances.send(2, "/v1/dead-letters", null).body()).isEmpty();
    }

    private JsonNode read(int through) {
        return instances
                .post(
                        through,
                        "/v1/features",
                        Map.of(
                                "features",
                                List.of("customer_count_30d", "customer_mean_30d"),
                                "entities",
                                List.of(Map.of("customer_id", 596)),
                                "as_of",
                                "2018-04-30T23:59:59Z"))
                .at("/rows/0");
    }

    private void load(int through, String options, Path... files) throws Exception {
        try (Freshet load = startLoad(through, options, files)) {
            load.succeeded();
        }
    }

    private Freshet startLoad(int through, String options, Path... files) throws IOException {
        return Freshet.start(
                folder,
                "load transactions " + options + "--server "
                        + instances.get(through).url()
                        + Stream.of(files).map(file -> " " + file.getFileName()).collect(Collectors.joining()));
    }
}

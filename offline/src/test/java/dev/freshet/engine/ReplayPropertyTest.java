package dev.freshet.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.decoding.Json;
import dev.freshet.engine.control.Erasures;
import dev.freshet.files.FileOptions;
import dev.freshet.files.ProgressListener;
import dev.freshet.offline.replay.FileEvents;
import dev.freshet.offline.replay.Replay;
import dev.freshet.planner.Market;
import dev.freshet.planner.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A replay of shuffled files equals the oracles that the running pipeline is held to, beside which it stands. */
class ReplayPropertyTest {
    private static final ProgressListener QUIET = (phase, total, unit) -> new ProgressListener.Meter() {
        @Override
        public void advance(long more) {}

        @Override
        public void close() {}
    };

    @TempDir
    Path folder;

    private final Map<String, List<String>> lines = new TreeMap<>();

    static LongStream seeds() {
        return LongStream.range(0, 6);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void windowsAndTables(long seed) throws IOException {
        ShopHistory history = new ShopHistory(seed, 1500, 10);
        history.deliveries.forEach(
                delivery -> add(delivery.fact().source(), 0, delivery.fact().json()));
        List<String> names = Plan.of(new Shop()).scorer("shop").selection().names();

        history.checkScores(replay(new Shop(), "shop", seed).stream()
                .map(row -> ShopHistory.parse(Json.write(out -> {
                    out.writeStartObject();
                    out.writeNumberField("id", (Long) row.query().event.label());
                    out.writeBooleanField("late", false);
                    Json.writeValues(out, "features", names, row.values());
                    out.writeEndObject();
                })))
                .toList());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void joinsAndGroups(long seed) throws IOException {
        MarketHistory history = new MarketHistory(new Random(seed), this::add);

        Map<Object, Object[]> rows = replay(new Market(), "market", seed).stream()
                .collect(Collectors.toMap(row -> row.query().event.label(), Replay.Result::values));

        assertThat(rows).hasSameSizeAs(history.transfers);
        history.transfers.forEach(transfer -> JoinsPropertyTest.check(
                Arrays.stream(rows.get(transfer.id())).map(Number.class::cast).toList(), history, transfer));
        assertThat(replay(new Market(), "near", seed))
                .map(row ->
                        Instant.ofEpochMilli(row.query().event.time()) + " " + row.values()[0] + " " + row.values()[1])
                .containsExactlyInAnyOrderElementsOf(history.pairs());
    }

    record Move(long id, Instant at, long from, long to, long amount) {}

    private static void defineMoves(Definitions define) {
        var account = define.entity("account", Long.class);
        var wires = define.source("wires", Move.class).at(Move::at).id(Move::id);
        var cheques = define.source("cheques", Move.class).at(Move::at).id(Move::id);
        var recent = define.union("moves", wires, cheques)
                .by(account, Move::from)
                .sum("recent", Move::amount, Windows.lastEvents(3));
        var window = Windows.last(Windows.seconds(20));
        var sent = wires.by(account, Move::from);
        var payees = sent.linkedTo(account, Move::to, window).atMost(3);
        define.service(
                "wire",
                wires.joining(account, Move::from),
                recent,
                payees.sum("onward", recent),
                payees.max("busiest", sent.count("sent", window)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void linksOverAUnionsLastEvents(long seed) throws IOException {
        Random random = new Random(seed);
        // Wires have even ids, and come before the cheques of their time.
        List<Move> newestFirst = LongStream.range(0, 600)
                .mapToObj(id -> new Move(
                        id,
                        Instant.ofEpochSecond(1_700_000_000L + random.nextInt(100)),
                        random.nextInt(9),
                        random.nextInt(12),
                        random.nextInt(1000)))
                .sorted(Comparator.comparing(Move::at)
                        .thenComparingLong(move -> move.id() % 2)
                        .thenComparingLong(Move::id)
                        .reversed())
                .toList();
        newestFirst.forEach(move -> add(
                move.id() % 2 == 0 ? "wires" : "cheques",
                0,
                "{\"id\":" + move.id() + ",\"at\":\"" + move.at() + "\",\"from\":" + move.from() + ",\"to\":"
                        + move.to() + ",\"amount\":" + move.amount() + "}"));

        Map<Object, Object[]> rows = replay(ReplayPropertyTest::defineMoves, "wire", seed).stream()
                .collect(Collectors.toMap(row -> row.query().event.label(), Replay.Result::values));

        assertThat(rows).hasSize(300);
        for (Move wire : newestFirst.stream().filter(move -> move.id() % 2 == 0).toList()) {
            List<Move> known = newestFirst.subList(newestFirst.indexOf(wire), newestFirst.size());
            LongUnaryOperator recent = account -> known.stream()
                    .filter(move -> move.from() == account)
                    .limit(3)
                    .mapToLong(Move::amount)
                    .sum();
            LongFunction<Stream<Move>> sent = account -> known.stream()
                    .filter(move -> move.id() % 2 == 0
                            && move.from() == account
                            && move.at().isAfter(wire.at().minusSeconds(20)));
            long[] payees = sent.apply(wire.from())
                    .mapToLong(Move::to)
                    .distinct()
                    .limit(3)
                    .toArray();
            assertThat(rows.get(wire.id()))
                    .containsExactly(
                            recent.applyAsLong(wire.from()),
                            Arrays.stream(payees).map(recent).sum(),
                            Arrays.stream(payees)
                                    .map(payee -> sent.apply(payee).count())
                                    .max()
                                    .orElseThrow());
        }
    }

    private void add(String source, int partition, String json) {
        lines.computeIfAbsent(source, name -> new ArrayList<>()).add(json);
    }

    private List<Replay.Result> replay(Pipeline pipeline, String service, long seed) throws IOException {
        Plan plan = Plan.of(pipeline).describing(Plan.of(pipeline).service(service));
        List<FileEvents.Input> files = new ArrayList<>();
        for (Map.Entry<String, List<String>> source : lines.entrySet()) {
            Collections.shuffle(source.getValue(), new Random(seed));
            files.add(new FileEvents.Input(
                    plan.topicSource(source.getKey()),
                    Files.write(folder.resolve(source.getKey()), source.getValue())));
        }
        List<Replay.Result> rows = new ArrayList<>();
        try (Replay replay = new Replay(
                plan,
                new Erasures(),
                (letter, place, evidence) -> {
                    throw new AssertionError(letter);
                },
                QUIET)) {
            new FileEvents(replay, FileOptions.NONE).read(files);
            replay.describe(plan.triggerFor(plan.service(service)), false, rows::addAll);
        }
        return rows;
    }
}

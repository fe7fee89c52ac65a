package dev.freshet.engine.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.time.Token;
import dev.freshet.error.RequestException;
import dev.freshet.nearest.IndexedTable;
import dev.freshet.nearest.LocalIndexes;
import dev.freshet.nearest.Neighbours;
import dev.freshet.nearest.Search;
import dev.freshet.nearest.Searcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The real indexes of each simulated instance, which start empty with it, against brute force over the events. */
final class SimulatedIndexes implements Indexes {
    private static final List<String> NAMES = List.of("cosine", "product", "distance");

    /** Those of the things worth testing that have come about. */
    final Set<String> happened = new TreeSet<>();

    private final Random random;
    private final Map<Instance, LocalIndexes> indexes = new HashMap<>();
    private final Map<Instance, Searcher> searchers = new HashMap<>();

    /** By version, the events and erasures that it has shown. No later search may go back behind them. */
    private final Map<RunningVersion, Oracle> shown = new HashMap<>();

    @SuppressWarnings("ArrayRecordComponent")
    private record Question(String index, float[] vector, int top, Long tier) {
        boolean takes(SentEvent row) {
            return row.taste() != null && !Double.isNaN(scoreOf(row)) && (tier == null || tier.equals(row.amount()));
        }

        double scoreOf(SentEvent row) {
            float[] taste = row.taste();
            double product = sum(i -> vector[i] * taste[i]);
            return switch (index) {
                case "cosine" -> product / Math.sqrt(sum(i -> vector[i] * vector[i]) * sum(i -> taste[i] * taste[i]));
                case "product" -> product;
                default -> Math.sqrt(sum(i -> Math.pow(vector[i] - taste[i], 2)));
            };
        }

        private double sum(IntToDoubleFunction term) {
            return IntStream.range(0, vector.length).mapToDouble(term).sum();
        }

        @Override
        public String toString() {
            return "the " + top + " of tier " + tier + " nearest by " + index + " to " + Arrays.toString(vector);
        }
    }

    SimulatedIndexes(long seed) {
        random = new Random(seed);
    }

    /** An index may be far behind its stores. It may then miss a row, but never gives one that has been replaced. */
    @Override
    public void step(RunningVersion version, Instance instance, Oracle oracle) {
        if (random.nextInt(10) == 0) {
            indexesOf(instance).maintain();
        }
        Oracle past = shown.get(version);
        if (past == null || random.nextInt(10) != 0) {
            return;
        }
        Question question = randomQuestion(anyOf(NAMES));
        long now = instance.engine.context().now();
        for (Neighbours.Neighbour found :
                search(version, instance, question, false).orElse(List.of())) {
            long card = cardOf(found);
            long timeToLive = instance.pipeline.timeToLive();
            long since = past.of("profiles")
                    .filter(row -> row.card() == card && row.time() <= now)
                    .mapToLong(SentEvent::time)
                    .reduce(past.erasedAt.getOrDefault(card, 0L) + 1, Math::max);
            assertThat(oracle.of("profiles")
                            .filter(row -> row.card() == card && row.time() >= since && row.time() <= now))
                    .as("a row for %s among %s", found, question)
                    .anyMatch(row -> !row.deleted()
                            && (timeToLive == 0 || now < row.time() + timeToLive)
                            && question.takes(row)
                            && Math.abs(question.scoreOf(row) - found.score()) < 1e-9);
            happened.add("neighbour amid faults");
        }
    }

    /** Indexes that have caught up have just the table's rows, and find just the nearest. */
    @Override
    public void check(RunningVersion version, Oracle oracle) {
        // The oracle has one answer only if the clocks agree.
        List<Long> skews =
                version.instances.stream().map(instance -> instance.skew).toList();
        for (Instance instance : version.instances) {
            instance.skew = RunningVersion.GREATEST_SKEW;
            while (indexesOf(instance).maintain()) {}
        }
        for (String index : NAMES) {
            for (int i = 0; i < 4; i++) {
                checkSearch(version, anyOf(version.instances), randomQuestion(index), oracle);
            }
            if (version.hasSettled()) {
                checkSize(version, randomQuestion(index), oracle);
            }
        }
        IntStream.range(0, skews.size()).forEach(i -> version.instances.get(i).skew = skews.get(i));

        Oracle past = new Oracle();
        past.events.addAll(oracle.events);
        past.erasedAt.putAll(oracle.erasedAt);
        shown.put(version, past);
    }

    private void checkSearch(RunningVersion version, Instance called, Question question, Oracle oracle) {
        Optional<List<Neighbours.Neighbour>> answer = search(version, called, question, true);
        if (answer.isEmpty()) {
            assertThat(version.hasSettled())
                    .as("whether %s is refused outside a revision", question)
                    .isFalse();
            happened.add("search refused");
            return;
        }
        Map<Long, Double> scores = rowsOf(called, oracle)
                .filter(question::takes)
                .collect(Collectors.toMap(SentEvent::card, question::scoreOf));
        List<Double> best = scores.values().stream()
                .sorted(question.index.equals("distance") ? Comparator.naturalOrder() : Comparator.reverseOrder())
                .limit(question.top)
                .toList();

        List<Neighbours.Neighbour> found = answer.get();
        String what = question + ": " + found + " of " + scores;
        assertThat(found.stream().map(SimulatedIndexes::cardOf))
                .as(what)
                .hasSize(best.size())
                .doesNotHaveDuplicates()
                .isSubsetOf(scores.keySet());
        for (int i = 0; i < best.size(); i++) {
            assertThat(found.get(i).score())
                    .as(what)
                    .isCloseTo(best.get(i), within(1e-9))
                    .isCloseTo(scores.get(cardOf(found.get(i))), within(1e-9));
        }
        happened.add(scores.size() > best.size() ? "search that chooses" : "search that takes all");
    }

    /** A search hides a row that an index has failed to drop, but its size does not. */
    private void checkSize(RunningVersion version, Question question, Oracle oracle) {
        Instance any = version.instances.get(0);
        long rows = rowsOf(any, oracle)
                .filter(new Question(question.index, question.vector, 1, null)::takes)
                .count();
        long copies = !any.pipeline.replicated()
                ? 1
                : version.instances.stream()
                        .filter(instance ->
                                IntStream.range(0, version.partitions).anyMatch(instance.replicas::runs))
                        .count();
        assertThat(version.instances.stream()
                        .mapToLong(instance ->
                                indexesOf(instance).sizeOf(question.index).rows())
                        .sum())
                .as("the rows in the index by %s", question.index)
                .isEqualTo(rows * copies);
    }

    private Stream<SentEvent> rowsOf(Instance called, Oracle oracle) {
        long now = called.engine.context().now();
        return oracle.of("profiles").map(SentEvent::card).distinct().flatMap(card -> {
            Optional<SentEvent> row = oracle.profileOf(called.pipeline, card, now);
            if (row.isEmpty()) {
                oracle.of("profiles")
                        .filter(one -> one.card() == card && one.time() <= now)
                        .max(Comparator.comparingLong(SentEvent::time))
                        .ifPresent(last -> happened.add(
                                last.deleted()
                                        ? "row deleted"
                                        : last.time() <= oracle.erasedAt.getOrDefault(card, 0L)
                                                ? "row erased"
                                                : "row expired"));
            }
            return row.stream();
        });
    }

    /** Of every partition, or else of those that the called instance can answer for. It is empty if it says to try again. */
    private Optional<List<Neighbours.Neighbour>> search(
            RunningVersion version, Instance called, Question question, boolean whole) {
        StageContext context = called.engine.context();
        String filter = question.tier == null ? "{}" : "{\"tier\":" + question.tier + "}";
        try {
            return Optional.of(searchers
                    .computeIfAbsent(called, any -> new Searcher(context, new OnlineReader(context, called.replicas)))
                    .nearest(
                            new Searcher.Request(
                                    question.index, question.vector, (long) question.top, null, filter.getBytes(UTF_8)),
                            search -> scatter(search, version, called, whole))
                    .nearest());
        } catch (RequestException refused) {
            assertThat(refused).hasMessageContaining("needs the column");
            return Optional.empty();
        }
    }

    private List<Search.Answer> scatter(Search search, RunningVersion version, Instance called, boolean whole) {
        List<Integer> left = new ArrayList<>(search.partitionsOf(version.partitions));
        List<Search.Answer> answers = new ArrayList<>();
        for (Instance asked : whole ? version.instances : List.of(called)) {
            if (!left.isEmpty()) {
                IndexedTable table = new IndexedTable(
                        search.table().metric(), asked.asOwn(search.table().reads()));
                Search.Answer answer = indexesOf(asked)
                        .search(
                                new Search(table, search.vector(), search.top(), search.breadth(), search.filter()),
                                left,
                                Token.NOTHING,
                                Duration.ZERO,
                                called.engine.context().now());
                left.removeAll(answer.partitions());
                answers.add(answer);
            }
        }
        if (whole) {
            assertThat(left).as("the partitions that no instance answers for").isEmpty();
        }
        return answers;
    }

    private LocalIndexes indexesOf(Instance instance) {
        return indexes.computeIfAbsent(
                instance, any -> new LocalIndexes(instance.engine.context(), instance.engine.local()));
    }

    private Question randomQuestion(String index) {
        return new Question(
                index,
                new float[] {random.nextInt(101) - 50f, random.nextInt(101) - 50f, random.nextInt(100) - 49.5f},
                anyOf(List.of(1, 1, 3, 100)),
                random.nextInt(3) == 0 ? Long.valueOf(random.nextInt(2)) : null);
    }

    private static long cardOf(Neighbours.Neighbour neighbour) {
        return (Long) neighbour.key().get("card");
    }

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

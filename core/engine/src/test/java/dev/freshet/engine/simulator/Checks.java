package dev.freshet.engine.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.error.RequestException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Freshet's promises, checked against the oracle whenever all that was sent has come through. */
final class Checks {
    private final World world;
    private final Oracle oracle;
    private final Traffic traffic;
    private final List<RunningVersion> versions;
    private final Set<Long> scored = new HashSet<>();

    /** By id, what payments were to be scored on when their card was erased before their score had been checked. */
    private final Map<Long, Oracle> overtaken = new HashMap<>();

    private int resultsChecked;

    Checks(World world, Oracle oracle, Traffic traffic, List<RunningVersion> versions) {
        this.world = world;
        this.oracle = oracle;
        this.traffic = traffic;
        this.versions = versions;
    }

    /** A lookup that races with an erasure may be answered before it or after. */
    void beforeErasure(long card) {
        Oracle earlier = new Oracle();
        earlier.events.addAll(oracle.events);
        earlier.erasedAt.putAll(oracle.erasedAt);
        oracle.of("payments")
                .filter(payment ->
                        payment.card() == card && payment.time() <= world.now && !scored.contains(payment.id()))
                .forEach(payment -> overtaken.put(payment.id(), earlier));
    }

    /** Each payment has one score over all versions, with the exact features. Only those in {@code late} may say that they are. */
    void scores(Set<Long> late) {
        Map<Long, SentEvent> payments =
                oracle.of("payments").collect(Collectors.toMap(SentEvent::id, payment -> payment));
        for (; resultsChecked < world.results.size(); resultsChecked++) {
            Broker.Result result = world.results.get(resultsChecked);
            if (result.topic().equals(Broker.SCORES)) {
                SentEvent payment = payments.get(result.value().get("id").asLong());
                require(payment != null, "a score of no payment", result);
                require(scored.add(payment.id()), "decided twice", payment);
                require(
                        late.contains(payment.id())
                                || !result.value().get("late").asBoolean(),
                        "on time, but marked late",
                        payment);
                RunningVersion version = versions.stream()
                        .filter(one -> one.name.equals(result.version()))
                        .findAny()
                        .orElseThrow();
                features(
                        "score",
                        version,
                        version.byModel.get(result.value().get("model").asText()),
                        payment,
                        result.value()
                                .get("features")
                                .valueStream()
                                .map(JsonNode::numberValue)
                                .toList(),
                        Warnings.NONE);
                if (result.value().has("shadow")
                        && !result.value()
                                .at("/shadow/model")
                                .equals(result.value().get("model"))) {
                    world.count("shadow with more features");
                }
                world.count("score by version " + version.name);
            }
        }
        oracle.of("payments").forEach(payment -> require(scored.contains(payment.id()), "never decided", payment));
    }

    /** A point-in-time read is exact, also at the horizon. It is refused only for an instant older than the history. */
    void reads(RunningVersion version) {
        long newest = oracle.events.stream().mapToLong(SentEvent::time).max().orElse(world.now);
        long promised = newest + GeneratedPipeline.JOIN_AFTER - version.pipeline.history();
        long horizon = Math.max(version.horizon(), newest - 60_000);
        for (int i = 0; i < 12; i++) {
            long time = world.oneOf(
                    horizon,
                    horizon - 1,
                    horizon - world.random.nextInt(5000),
                    world.now,
                    (horizon + world.random.nextInt(15_000)) / 500 * 500 + world.oneOf(-1, 0, 1));
            SentEvent asked = new SentEvent(
                    "payments",
                    Long.MAX_VALUE,
                    time,
                    world.random.nextInt(Traffic.CARDS),
                    (long) world.random.nextInt(3),
                    1L,
                    false);
            try {
                Instance called = world.anyOf(version.instances);
                FeatureRow row = version.read(called, asked.json(false), time);
                require(
                        !version.hasSettled() || !row.warnings().kinds().contains(Warnings.Kind.BACKFILLING),
                        "backfilling for ever",
                        row.warnings());
                features(
                        "read",
                        version,
                        called.pipeline,
                        asked,
                        Stream.of(row.values()).map(Number.class::cast).toList(),
                        row.warnings());
                world.count("read");
            } catch (RequestException refused) {
                assertThat(refused).hasMessageContaining("no longer kept");
                require(time < promised, "refused within the history", asked);
                world.count("read refused");
            }
        }
    }

    /** A bad record is reported once, and no good one is. A retry or a conflict may have become too old to tell. */
    void deadLetters(RunningVersion version) {
        Map<String, List<String>> reasons = valuesOf(version, Broker.DEAD_LETTERS)
                .collect(Collectors.groupingBy(
                        letter -> letter.path("topic").asText() + "-"
                                + letter.path("partition").asText() + "@"
                                + letter.path("offset").asText(),
                        Collectors.mapping(letter -> letter.get("reason").asText(), Collectors.toList())));
        require(traffic.roles.keySet().containsAll(reasons.keySet()), "dead letters about no record", reasons);
        // A revision that reaches further back does not refuse one whose id had been forgotten before it came.
        // Nor does a window by count, for which no event is too old.
        String forgotten =
                version.byModel.size() > 1 || version.pipeline.takesLastEvents() ? "|UNSCORED( UNSCORED)*" : "";
        traffic.roles.forEach((record, role) -> {
            String found = String.join(" ", reasons.getOrDefault(record, List.of()));
            String allowed = switch (role) {
                case ORIGINAL, ABORTED -> "";
                case RETRY -> "|TOO_OLD" + forgotten;
                case CONFLICT -> "CONFLICT|TOO_OLD" + forgotten;
                case INVALID -> record.startsWith("refunds") && !version.alwaysHadRefunds ? "|INVALID" : "INVALID";
            };
            require(found.matches(allowed), "wrong dead letters", role + " " + record + " has [" + found + "]");
        });
    }

    void finals(RunningVersion version) {
        assertThat(valuesOf(version, GeneratedPipeline.FINALS)
                        .map(result -> result.at("/key/card").asText() + " "
                                + Instant.parse(result.get("window_start").asText()) + " "
                                + result.at("/features/paid").asText()))
                .as("final results")
                .containsExactlyInAnyOrderElementsOf(oracle.finals());
        world.count("final results");
    }

    private Stream<JsonNode> valuesOf(RunningVersion version, String topic) {
        return world.results.stream()
                .filter(result ->
                        result.version().equals(version.name) && result.topic().equals(topic))
                .map(Broker.Result::value);
    }

    private void features(
            String path,
            RunningVersion version,
            GeneratedPipeline pipeline,
            SentEvent at,
            List<Number> actual,
            Warnings warnings) {
        List<Number> expected = oracle.featuresOf(pipeline, at);
        require(actual.size() == expected.size(), "other features", actual);
        for (int i = 0; i < expected.size(); i++) {
            Number one = actual.get(i);
            boolean backfilling = warnings.statusOf(i, one) == Warnings.Kind.BACKFILLING;
            require(
                    !backfilling || !version.wasWhole(pipeline, i),
                    "an existing feature is backfilling",
                    pipeline.features().get(i));
            if (backfilling) {
                world.count("read of a backfilling feature");
            }
            if (!backfilling
                    && path.equals("read")
                    && pipeline.features().get(i) instanceof GeneratedFeature.Linked linked) {
                boolean cut = oracle.cardsOf(linked, at).size() > linked.cap();
                require(
                        cut == (warnings.statusOf(i, one) == Warnings.Kind.TRUNCATED),
                        "wrong status of links",
                        warnings);
                world.count(cut ? "links cut" : "links whole");
            }
            Number other = backfilling ? null : expected.get(i);
            Oracle earlier = overtaken.get(at.id());
            if (!agree(one, other)
                    && !(earlier != null
                            && agree(one, earlier.featuresOf(pipeline, at).get(i)))) {
                throw new AssertionError("wrong " + path + ": version " + version.name + " gives " + one + ", not "
                        + other + ", for " + pipeline.features().get(i) + " at "
                        + Instant.ofEpochMilli(at.time()) + " of " + at);
            }
        }
    }

    private static boolean agree(Number one, Number other) {
        return (one == null || other == null)
                ? Objects.equals(one, other)
                : Math.abs(one.doubleValue() - other.doubleValue()) <= 1e-9;
    }

    private static void require(boolean holds, String otherwise, Object subject) {
        if (!holds) {
            throw new AssertionError(otherwise + ": " + subject);
        }
    }
}

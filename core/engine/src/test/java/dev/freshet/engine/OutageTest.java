package dev.freshet.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.api.Windows;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.keep.Replica;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.engine.online.OnlineReader;
import dev.freshet.engine.online.ReadConsistency;
import dev.freshet.engine.simulator.Task;
import dev.freshet.engine.time.Token;
import java.time.Instant;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An outage never looks like a quiet card. */
class OutageTest {
    record Payment(long id, Instant at, long card, double amount) {}

    record Refund(Instant at, long card) {}

    private final Simulation cluster = new Simulation(
            define -> {
                var card = define.entity("card", Long.class);
                var payments =
                        define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
                var refunds =
                        define.source("refunds", Refund.class).at(Refund::at).maxLag(Windows.seconds(3));
                var perCard = payments.by(card, Payment::card);
                var day = Windows.last(Windows.days(1));
                var service = define.service(
                        "pay",
                        payments,
                        payments.field(Payment::amount),
                        perCard.count("count", day),
                        perCard.mean("mean", Payment::amount, day).orElse(0),
                        refunds.by(card, Refund::card).count("refunds", day));
                define.scorer("pay", service)
                        .fallback("REVIEW")
                        .waitAtMost(Windows.seconds(5))
                        .otherwise("APPROVE");
            },
            1);
    private final Task keep = cluster.tasks.stream()
            .filter(task -> task.name.equals("keep"))
            .findFirst()
            .orElseThrow();

    @BeforeEach
    void pay() {
        pay(1);
        cluster.settle();
    }

    @Test
    void aFeatureIsLaggingOnlyPastWhatItsOwnSourceAllows() {
        cluster.drain(task -> true);
        cluster.now += 3000;
        assertThat(read(ReadConsistency.USUAL).warnings().kinds()).isEmpty();

        cluster.now += 1;
        FeatureRow row = read(ReadConsistency.USUAL);
        assertThat(row.warnings().kinds()).containsExactly(null, null, null, Warnings.Kind.LAGGING);
        assertThat(row.values()).containsExactly(5.0, 1L, 10.0, 0L);
        assertThat(row.lagMillis()).isEqualTo(3001);
    }

    @Test
    void withNoReplicaNeitherZeroNorADefaultIsGiven() {
        keep.stop();

        FeatureRow row = read(ReadConsistency.USUAL);
        assertThat(row.values()).containsExactly(5.0, null, null, null);
        assertThat(row.warnings().kinds())
                .containsExactly(null, Warnings.Kind.UNAVAILABLE, Warnings.Kind.UNAVAILABLE, Warnings.Kind.UNAVAILABLE);
        assertThat(row.lagMillis()).isEqualTo(FeatureRow.UNKNOWN_LAG);
    }

    @Test
    void aStandbyAnswersAsStaleWithinTheBoundOnly() {
        keep.stop();
        var unused = cluster.local.addStore(0, keep.records());

        FeatureRow row = read(new ReadConsistency(cluster.token(), 1001));
        assertThat(row.stale()).isTrue();
        assertThat(row.values()).containsExactly(5.0, 1L, 10.0, 0L);
        assertThat(read(new ReadConsistency(Token.NOTHING, 1000)).values()[1]).isNull();
        pay(2);
        assertThat(read(new ReadConsistency(cluster.token(), 60_000)).values()[1])
                .as("for a token that it lacks")
                .isNull();
    }

    @Test
    void aHalfRestoredStoreNeverAnswers() {
        keep.stop();
        // A compacted changelog gives the stage's own record last, or one that is older than compaction's lag.
        var unused = cluster.local.addStore(
                0, key -> key[0] == 's' ? null : keep.records().get(key));
        assertThat(read(ReadConsistency.USUAL).values()[1]).isNull();

        unused = cluster.local.addStore(0, key -> key[0] == 's' ? keep.records().get(key) : null);
        cluster.now += Replica.LONGEST_STANDBY_LAG.toMillis();
        assertThat(read(new ReadConsistency(Token.NOTHING, Long.MAX_VALUE)).values()[1])
                .isNull();
    }

    @Test
    void aScoreThatRunsOutOfItsWaitSaysSoAndFallsBack() {
        assertThat(cluster.scores.get(0).has("timed_out")
                        || cluster.scores.get(0).has("fallback"))
                .isFalse();
        Predicate<Task> allButOneRoute = task -> !(task.name.equals("route") && task.partition == 3);
        pay(2);
        cluster.drain(allButOneRoute);
        cluster.now += 5000;
        cluster.drain(allButOneRoute);
        assertThat(cluster.scores).hasSize(1);

        cluster.now += 1;
        cluster.drain(task -> task == keep || task.name.equals("score"));
        JsonNode score = cluster.scores.get(1);
        assertThat(score.get("timed_out").asBoolean()
                        && score.get("fallback").asBoolean()
                        && score.get("score").isNull())
                .as("%s", score)
                .isTrue();
        assertThat(score.get("decision").asText()).isEqualTo("REVIEW");
        assertThat(score.get("statuses")).hasToString("{\"refunds_1d\":\"LAGGING\"}");
        assertThat(score.at("/features/count_1d").asInt()).isEqualTo(2);
        cluster.settle();
        assertThat(cluster.scores).hasSize(2);
    }

    @Test
    void theBoundHoldsWhileAnotherPartitionWorksOffABacklog() {
        cluster.now += 60_000;
        long paidAt = cluster.now;
        pay(2);
        // Each of these is older than that payment, and waits in front of it for the stalled route.
        for (long id = 100; cluster.now <= paidAt + 5100; id++, cluster.now += 100) {
            cluster.send(
                    "payments", 1, "{\"id\":" + id + ",\"at\":" + (paidAt - 9000 + id) + ",\"card\":2,\"amount\":1}");
            cluster.drain(task -> !(task.name.equals("route") && task.partition == 3));
            if (id == 120) {
                keep.crash();
            }
        }

        assertThat(cluster.scores).map(score -> score.get("id").asLong()).containsExactlyInAnyOrder(1L, 2L, 100L);
    }

    @Test
    void aTopicThatIsNoLongerReadLeavesNoBacklog() {
        cluster.sourcePartitions--;
        cluster.tasks.forEach(Task::crash);
        cluster.now += 60_000;
        cluster.drain(task -> true);

        pay(2);
        cluster.drain(task -> true);
        assertThat(keep.hasJournal()).isFalse();
        assertThat(cluster.local.keeping(0).coverage().caughtUpAt()).containsOnly(cluster.now);
    }

    private void pay(long id) {
        cluster.send("payments", 0, "{\"id\":" + id + ",\"at\":" + cluster.now + ",\"card\":1,\"amount\":10}");
    }

    private FeatureRow read(ReadConsistency consistency) {
        OnlineReader online = cluster.reader.online;
        return cluster.reader.read(
                online.rowFor(online.planFor("pay"), "{\"card\":1,\"amount\":5}".getBytes(UTF_8), cluster.now),
                consistency);
    }
}

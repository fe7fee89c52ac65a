package dev.freshet.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.examples.feed.Feed;
import dev.freshet.examples.laundering.Laundering;
import dev.freshet.examples.laundering.Transfers;
import dev.freshet.examples.recommend.Recommend;
import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.surge.Surge;
import dev.freshet.testkit.TestPipeline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExamplesTest {
    private static final Instant NOON = Instant.parse("2024-05-01T12:00:00Z");

    @Test
    void surgeFollowsDriversAndClosesEachWindowOnce() {
        try (var kit = TestPipeline.of(new Surge()).startAt(NOON)) {
            kit.send(
                    "drivers",
                    driver(kit, 1, "north", true),
                    driver(kit, 2, "north", true),
                    driver(kit, 3, "north", false));
            IntStream.range(0, 6)
                    .forEach(i -> kit.send("requests", Map.of("id", "r" + i, "at", kit.now(), "zone", "north")));
            assertThat(kit.read("surge", Map.of("zone", "north")).get("surge")).isEqualTo(3.0);

            kit.advance(Duration.ofMinutes(4));
            kit.send("drivers", driver(kit, 2, "south", true));
            assertThat(kit.read("surge", Map.of("zone", "north")).get("surge")).isEqualTo(6.0);
            assertThat(kit.published("windows")).isEmpty();

            kit.advance(Duration.ofMinutes(7));
            assertThat(kit.published("windows")).singleElement().hasToString("""
    {"key":{"zone":"north"},"window_start":"2024-05-01T12:00:00Z","window_end":"2024-05-01T12:05:00Z",\
    "late":false,"features":{"window_requests_5m":6,"free_drivers":1,"window_surge":6.0},"statuses":{}}""");
            assertThat(kit.read("surge", Map.of("zone", "north")).get("free_drivers"))
                    .as("after ten silent minutes")
                    .isEqualTo(0L);
            assertThat(kit.read("surge", Map.of("zone", "south")).get("free_drivers"))
                    .isEqualTo(1L);

            kit.send("drivers", Map.of("at", kit.now(), "driver_id", 2, "deleted", true));
            assertThat(kit.read("surge", Map.of("zone", "south")).statuses()).isEqualTo(Map.of("surge", "MISSING"));
        }
    }

    @Test
    void launderingFindsTheMulesAndNobodyElse() {
        try (var kit = TestPipeline.of(new Laundering()).startAt(NOON)) {
            kit.send(
                    "transfers",
                    new Transfers().history(NOON).stream().map(Message::json).toArray());
            kit.advance(Duration.ofMinutes(1));

            assertThat(kit.read("account", Map.of("account", 10)).values())
                    .isEqualTo(Map.of(
                            "fan_out_6h",
                            1L,
                            "fan_in_6h",
                            1L,
                            "widest_payer_6h",
                            12L,
                            "busiest_payee_6h",
                            12L,
                            "mule",
                            true));
            assertThat(kit.published("checked")).hasSize(600);
            assertThat(kit.published("checked").stream()
                            .filter(transfer ->
                                    transfer.at("/features/from_mule").asBoolean())
                            .map(transfer -> transfer.at("/features/payer").asInt())
                            .distinct())
                    .containsExactlyInAnyOrder(10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21);
        }
    }

    @Test
    void recommendRanksByRecentTasteAndPassesOverWhatWasWatched() {
        try (var kit = TestPipeline.of(new Recommend()).startAt(NOON)) {
            kit.send("items", item(1, 1, 0), item(2, 0, 1), item(3, 1, 0), item(4, 0, 1));
            kit.send("watches", Map.of("id", "a", "at", kit.now(), "viewer_id", 7, "item_id", 1));
            kit.advance(Duration.ofDays(7));
            kit.send("watches", Map.of("id", "b", "at", kit.now(), "viewer_id", 7, "item_id", 2));
            kit.advance(Duration.ofSeconds(2));

            assertThat((float[]) kit.read("viewer", Map.of("viewer_id", 7)).get("taste_90d"))
                    .containsExactly(1 / 3f, 2 / 3f, 0, 0);
            JsonNode ranked = kit.rank(
                            "recommend",
                            Map.of("viewer_id", 7),
                            IntStream.rangeClosed(1, 5)
                                    .mapToObj(item -> Map.of("item_id", item))
                                    .toList(),
                            3)
                    .get("ranked");
            assertThat(ranked.findValuesAsText("item_id")).containsExactly("4", "2", "3");
            assertThat(ranked.at("/0/score").asDouble())
                    .isCloseTo(1 / (1 + Math.exp(3 - 4 * 2 / Math.sqrt(5))), within(1e-6));
            assertThat(kit.retrieveAndRank("recommend", Map.of("viewer_id", 7), Map.of(), 3)
                            .get("ranked")
                            .findValuesAsText("item_id"))
                    .containsExactly("4", "2", "3");
            assertThatThrownBy(() -> kit.send("items", Map.of("at", NOON, "item_id", 9, "embedding", new float[3])))
                    .hasMessageContaining("expected an array of 4 numbers");
        }
    }

    @Test
    void feedJoinsProfilesLabelsImpressionsAndMeasuresVisits() {
        try (var kit = TestPipeline.of(new Feed()).startAt(NOON)) {
            kit.send(
                    "profiles",
                    Map.of("at", NOON, "user_id", 1, "name", "before", "followers", 5),
                    Map.of("at", NOON.plusMillis(1), "user_id", 1, "name", "after", "followers", 6));
            kit.send("posts", Map.of("post_id", 9, "at", NOON, "user_id", 1));
            for (int minute : List.of(0, 10, 60, 80)) {
                kit.advanceTo(NOON.plus(Duration.ofMinutes(minute)));
                kit.send("impressions", Map.of("id", "i" + minute, "at", kit.now(), "user_id", 2, "post_id", 9));
                kit.advance(Duration.ofSeconds(minute == 10 ? 10 : 11));
                kit.send("clicks", Map.of("at", kit.now(), "user_id", 2, "post_id", 9));
            }
            kit.advance(Duration.ofHours(1));
            kit.advance(Duration.ofSeconds(5));

            assertThat(kit.published("posts"))
                    .singleElement()
                    .extracting(post -> post.get("features").toString())
                    .isEqualTo("{\"name\":\"before\",\"followers\":5}");
            assertThat(kit.published("labels"))
                    .extracting(label -> label.get("id").asText() + " " + label.at("/features/clicked") + " "
                            + label.at("/features/click_rate_1d"))
                    .containsExactly("i0 0 null", "i10 1 0.0", "i60 0 0.5", "i80 0 " + 1 / 3.0);
            assertThat(kit.published("visits"))
                    .extracting(visit -> visit.at("/features/seconds").asInt())
                    .containsExactly(600, 1200);
            assertThat(kit.read("user", Map.of("user_id", 2)).values())
                    .isEqualTo(Map.of("visits_30d", 2L, "visit_length_30d", 900.0));
        }
    }

    private static Map<String, Object> driver(TestPipeline kit, long id, String zone, boolean available) {
        return Map.of("at", kit.now(), "driver_id", id, "zone", zone, "available", available);
    }

    private static Map<String, Object> item(long id, float x, float y) {
        return Map.of("at", NOON, "item_id", id, "embedding", new float[] {x, y, 0, 0});
    }
}

package dev.freshet.testkit;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.api.Column;
import dev.freshet.api.Definitions;
import dev.freshet.api.Entity;
import dev.freshet.api.Feature;
import dev.freshet.api.Features;
import dev.freshet.api.Keyed;
import dev.freshet.api.Source;
import dev.freshet.api.Window;
import dev.freshet.api.Windows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** The window cases of OpenMLDB's own test suite, with the values that it expects. */
class OpenMldbTest {
    private static final Path CASES =
            Path.of(System.getProperty("freshet.root"), "../shared/data/openmldb/window-cases.jsonl");
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The column c4 holds integers in some cases, and doubles in others. */
    record Row(
            long id,
            Instant at,
            @Nullable String c1,
            Long c2,
            Long c3,
            Long c4,
            Double c4Double,
            Double c6,
            @Nullable String c9) {}

    private static final Map<String, Column.OfNumber<Row>> NUMBERS =
            Map.of("c2", Row::c2, "c3", Row::c3, "c4", Row::c4, "c4Double", Row::c4Double, "c6", Row::c6);
    private static final Map<String, Column<Row, String>> TEXTS = Map.of("c1", Row::c1, "c9", Row::c9);

    @Test
    void everyCasePasses() throws IOException {
        assumeTrue(Files.exists(CASES));
        List<String> cases = Files.readAllLines(CASES);
        assertThat(cases).hasSize(54);
        for (String line : cases) {
            check(JSON.readTree(line.contains("\"c4\": \"double\"") ? line.replace("\"c4\"", "\"c4Double\"") : line));
        }
    }

    private static void check(JsonNode test) {
        List<JsonNode> rows = test.get("rows").valueStream().toList();
        long end = rows.stream().mapToLong(row -> row.get("at").asLong()).max().orElseThrow();
        try (var kit =
                TestPipeline.of(define -> define(define, test.get("features"))).startAt(Instant.ofEpochMilli(end))) {
            kit.send(
                    "rows",
                    rows.stream()
                            .map(row -> ((ObjectNode) row.deepCopy())
                                    .put(
                                            "at",
                                            Instant.ofEpochMilli(row.get("at").asLong())
                                                    .toString())
                                    .toString())
                            .toArray());
            kit.advance(Windows.days(31));
            Map<Long, JsonNode> published = kit.published("rows").stream()
                    .collect(Collectors.toMap(row -> row.get("id").asLong(), row -> row.get("features")));
            for (JsonNode row : rows) {
                for (int i = 0; i < row.get("expected").size(); i++) {
                    JsonNode expected = row.get("expected").get(i);
                    JsonNode actual = published.get(row.get("id").asLong()).get("f" + i);
                    String what = test.get("case") + ", feature " + i + " of " + row;
                    assertThat(actual.isNull()).as(what).isEqualTo(expected.isNull());
                    assertThat(actual.asDouble()).as(what).isCloseTo(expected.asDouble(), within(1e-9));
                }
            }
        }
    }

    private static void define(Definitions define, JsonNode features) {
        // One case is out of order by days.
        var rows = define.source("rows", Row.class).at(Row::at).id(Row::id).grace(Windows.days(30));
        Map<String, Entity<?>> entities = new HashMap<>();
        List<Feature> served = new ArrayList<>();
        for (JsonNode feature : features) {
            Keyed<Row> keyed = null;
            for (JsonNode part : feature.get("key")) {
                String key = part.asText();
                Entity<?> entity = entities.computeIfAbsent(
                        key,
                        name -> TEXTS.containsKey(name)
                                ? define.entity(name, String.class)
                                : define.entity(name, Long.class));
                keyed = keyed == null ? rows.by(entity, fieldOf(rows, key)) : keyed.and(entity, fieldOf(rows, key));
            }
            Feature input = fieldOf(rows, feature.get("column").asText());
            String name = "of" + served.size();
            Window window = windowOf(feature);
            Feature value = switch (feature.get("aggregate").asText()) {
                case "count" -> keyed.of(input).count(name, window);
                case "sum" -> keyed.of(input.asNumber()).sum(name, window);
                case "mean" -> keyed.of(input.asNumber()).mean(name, window);
                case "min" -> keyed.of(input.asNumber()).min(name, window);
                default -> throw new IllegalArgumentException(feature.toString());
            };
            served.add(value.named("f" + served.size()));
        }
        define.publish("rows", define.service("rows", rows, Features.of(served)));
    }

    private static Feature fieldOf(Source<Row> rows, String column) {
        return TEXTS.containsKey(column) ? rows.field(TEXTS.get(column)) : rows.field(NUMBERS.get(column));
    }

    private static Window windowOf(JsonNode feature) {
        boolean without = feature.path("without_scored_event").asBoolean();
        // OpenMLDB counts the events after it has left the scored one out, and Freshet before.
        int events = feature.has("events") ? feature.get("events").asInt() + (without ? 1 : 0) : 0;
        Window byTime = Windows.last(ofMillis(feature.path("millis").asLong()));
        Window window = (!feature.has("millis")
                        ? Windows.lastEvents(events)
                        : events > 0 ? byTime.atMost(events) : byTime)
                .delayedBy(ofMillis(feature.path("delay_millis").asLong()));
        return without ? window.withoutScoredEvent() : window;
    }
}

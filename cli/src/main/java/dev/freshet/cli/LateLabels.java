package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.examples.scenario.Message;
import dev.freshet.policy.labels.Label;
import dev.freshet.serving.Instance;
import dev.freshet.serving.desk.Author;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Tells the fraud demo's instance the truth about each payment, but only after a while, as chargebacks do. */
final class LateLabels {
    /** Both stand for weeks. */
    static final Duration IN_HISTORY = Duration.ofHours(12);

    static final Duration LIVE = Duration.ofMinutes(1);

    private final Instance instance;
    private final PriorityQueue<Label> pending = new PriorityQueue<>(Comparator.comparingLong(Label::knownAt));

    LateLabels(Instance instance) {
        this.instance = instance;
    }

    /** Notes the events that have been scored. */
    void expect(List<Message> events, Duration delay) {
        for (Message event : events) {
            JsonNode json = Server.parse(event.json().getBytes(UTF_8));
            if (json.has("fraud")) {
                pending.add(new Label(
                        json.path("id").asText(),
                        Label.Truth.parse(json.path("fraud").asText()),
                        event.at().plus(delay).toEpochMilli()));
            }
        }
    }

    void sendDue() {
        List<byte[]> due = new ArrayList<>();
        while (!pending.isEmpty() && pending.element().knownAt() <= System.currentTimeMillis()) {
            due.add(pending.remove().toJson(true, null));
        }
        if (!due.isEmpty()) {
            var unused = instance.desk().quality().label("fraud", due, new Author(null));
        }
    }
}

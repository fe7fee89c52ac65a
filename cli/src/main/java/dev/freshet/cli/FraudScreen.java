package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.error.Messages;
import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.scenario.Scenario;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.serving.Instance;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** What the fraud demo prints: calls to try, and each decision beside the truth that only the generator knows. */
final class FraudScreen implements DemoScreen {
    private static final int ROWS_BETWEEN_HINTS = 60;
    private static final String COLUMNS = "%-8s  %-8s %5s %9s  %6s %6s %8s  %5s  %-8s %s";

    private final Output output = new Output();
    private final Map<String, JsonNode> undecided = new HashMap<>();
    private final Instance instance;
    private final Scenario scenario;
    private final TopicReader scores;
    private long rows;

    FraudScreen(Instance instance, Scenario scenario) {
        this.instance = instance;
        this.scenario = scenario;
        scores = instance.calls().scores("fraud");
        scores.seekToLast(0);
        hints();
    }

    @Override
    public void sent(Message event) {
        if (event.source().equals("payments")) {
            JsonNode payment = Server.parse(event.json().getBytes(UTF_8));
            undecided.put(payment.path("id").asText(), payment);
        }
    }

    @Override
    public boolean show() {
        boolean read = true;
        for (byte[] json : scores.poll()) {
            JsonNode score = Server.parse(json);
            JsonNode features = score.path("features");
            // A payment that the user sent is not among the generator's.
            JsonNode payment = undecided.remove(score.path("id").asText());
            read &= output.line(String.format(
                            Locale.ROOT,
                            COLUMNS,
                            score.path("event_time").asText().substring(11, 19),
                            Messages.printable(score.path("id").asText()),
                            payment == null ? "" : payment.path("card_id").asText(),
                            fixed(features.path("amount"), 2),
                            features.path("card_count_5m"),
                            fixed(features.path("spike"), 1),
                            features.path("terminal_disputes_7d"),
                            fixed(score.path("score"), 3),
                            score.path("decision").asText(),
                            payment != null && payment.path("fraud").asBoolean() ? "fraud" : "")
                    .stripTrailing());
            if (++rows % ROWS_BETWEEN_HINTS == 0) {
                hints();
            }
        }
        output.flush();
        return read;
    }

    @Override
    public void close() {
        scores.close();
    }

    private void hints() {
        DemoScreen.invite(output, instance, scenario);
        output.line(
                "  grpcurl -plaintext -d '{\"service\":\"card\",\"entities\":[{\"fields\":{\"card_id\":{\"integer\":8}}}]}' "
                        + HOST + ":" + instance.grpcPort() + " freshet.v1.Freshet/ReadFeatures\n");
        output.line(
                "The model misses an attack: see the payments whose ids start with g, and Quality, whose labels come late.");
        output.line("Open one of them in the console, write a rule from it, see its backtest, and turn it on. Try:\n");
        output.line("  amount > 49.5 && amount < 50 && visits_30d == 1\n");
        output.line(String.format(
                Locale.ROOT,
                COLUMNS,
                "UTC",
                "payment",
                "card",
                "amount",
                "in 5m",
                "spike",
                "disputes",
                "score",
                "decision",
                "truth"));
        output.flush();
    }

    private static String fixed(JsonNode number, int decimals) {
        return BigDecimal.valueOf(number.asDouble())
                .setScale(decimals, RoundingMode.HALF_UP)
                .toPlainString();
    }
}

package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.examples.fraud.Traffic;
import dev.freshet.pipeline.error.Messages;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the demo prints: calls to try, and each decision beside the truth that only the generator knows. */
final class DemoScreen {
    private static final int ROWS_BETWEEN_HINTS = 60;
    private static final String COLUMNS = "%-8s  %-8s %5s %9s  %6s %6s %8s  %5s  %-8s %s";

    private final Output output = new Output();
    private final Map<String, JsonNode> undecided = new HashMap<>();
    private final String host;
    private final int httpPort;
    private final int grpcPort;
    private long rows;

    DemoScreen(String host, int httpPort, int grpcPort) {
        this.host = host;
        this.httpPort = httpPort;
        this.grpcPort = grpcPort;
        hints();
    }

    void sent(Traffic.Message event) {
        if (event.source().equals("payments")) {
            JsonNode payment = Server.parse(event.json().getBytes(UTF_8));
            undecided.put(payment.path("id").asText(), payment);
        }
    }

    /** Prints scores, and tells whether anyone is still reading. */
    boolean show(List<byte[]> scores) {
        boolean read = true;
        for (byte[] json : scores) {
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

    private void hints() {
        output.line("\nTry these in another terminal. Ctrl-C stops the demo.\n");
        output.line("  curl -s http://" + host + ":" + httpPort
                + "/v1/features -d '{\"service\":\"card\",\"entities\":[{\"card_id\":8}]}'\n");
        output.line(
                "  grpcurl -plaintext -d '{\"service\":\"card\",\"entities\":[{\"fields\":{\"card_id\":{\"integer\":8}}}]}' "
                        + host + ":" + grpcPort + " freshet.v1.Freshet/ReadFeatures\n");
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

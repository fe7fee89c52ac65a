package dev.freshet.policy.quality;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.decoding.Times;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Values;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What quality keeps of one event.
 *
 * @param writtenAt when its first record was
 * @param returned whether the answer is one that a caller or a prompt decision gave, rather than the stream's
 */
record Decided(
        long time,
        long writtenAt,
        boolean returned,
        Answer answer,
        int policy,
        List<String> rules,
        List<String> shadowRules,
        @Nullable Answer shadow,
        Map<String, Double> amounts) {
    /** What one model made of it. */
    record Answer(
            String model, @Nullable Double score, @Nullable String decision) {
        static Answer of(JsonNode json) {
            return new Answer(
                    json.path("model").asText(),
                    json.hasNonNull("score") ? json.get("score").asDouble() : null,
                    json.path("decision").textValue());
        }

        void writeTo(ByteWriter out) {
            Values.write(out.writeString(model), score);
            Values.write(out, decision);
        }

        static Answer read(ByteReader in) {
            return new Answer(in.readString(), (Double) Values.read(in), (String) Values.read(in));
        }
    }

    static Decided of(JsonNode score, long writtenAt, boolean returned, Amounts amounts) {
        Outcome.Ruling ruling = Outcome.Ruling.in(score);
        return new Decided(
                Times.parse(score.path("event_time").asText(), ZoneOffset.UTC).toEpochMilli(),
                writtenAt,
                returned,
                Answer.of(score),
                ruling.policy(),
                ruling.rules(),
                ruling.shadowRules(),
                score.has("shadow") ? Answer.of(score.get("shadow")) : null,
                amounts.in(score));
    }

    /** With a later record of the same event. The first answer that was returned counts, and else the stream's. */
    Decided with(Decided later) {
        Decided counting = later.returned && !returned ? later : this;
        Map<String, Double> all = new HashMap<>(later.amounts);
        all.putAll(amounts);
        return new Decided(
                time,
                Math.min(writtenAt, later.writtenAt),
                counting.returned,
                counting.answer,
                counting.policy,
                counting.rules,
                counting.shadowRules,
                shadow != null ? shadow : later.shadow,
                all);
    }

    void writeTo(ByteWriter out) {
        answer.writeTo(out.writeSigned(time).writeSigned(writtenAt).writeBoolean(returned));
        out.writeUnsigned(policy);
        for (List<String> names : List.of(rules, shadowRules)) {
            out.writeUnsigned(names.size());
            names.forEach(out::writeString);
        }
        out.writeBoolean(shadow != null);
        if (shadow != null) {
            shadow.writeTo(out);
        }
        out.writeUnsigned(amounts.size());
        amounts.forEach((name, amount) -> out.writeString(name).writeDouble(amount));
    }

    static Decided read(ByteReader in) {
        return new Decided(
                in.readSigned(),
                in.readSigned(),
                in.readBoolean(),
                Answer.read(in),
                in.readCount(),
                in.readList(in::readString),
                in.readList(in::readString),
                in.readBoolean() ? Answer.read(in) : null,
                in.readList(() -> Map.entry(in.readString(), in.readDouble())).stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }
}

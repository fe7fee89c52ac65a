package dev.freshet.offline.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Json;
import dev.freshet.definition.FeatureSpec;
import dev.freshet.definition.ServiceSpec;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.files.EventSorter;
import dev.freshet.files.ProgressListener;
import dev.freshet.offline.replay.PointInTimeQuery;
import dev.freshet.offline.replay.Replay;
import dev.freshet.planner.SourcePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.Numbers;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds training-serving skew: compares the features that a scorer has logged with those that its events give now. */
public final class Audit {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final double RELATIVE = 1e-9;

    /**
     * The features of an event, with what may explain a difference.
     *
     * @param late the event that came after it, if one did
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Recomputed(
            @Nullable Object[] values,
            boolean erased,
            @Nullable String late) {}

    private final List<FeatureSpec> features;
    private final Trigger trigger;
    private final long incompleteBefore;
    private final boolean readsKnownAt;
    private final Findings inStream;
    private final Findings ofCalls;
    private final PromptFindings ofPrompts = new PromptFindings();

    /**
     * One for a scorer's service.
     *
     * @param lostBefore by source, the time before which its topics no longer have every event
     */
    public Audit(ServiceSpec service, Trigger trigger, Map<SourcePlan, Long> lostBefore) {
        this.trigger = trigger;
        features = service.features();
        readsKnownAt = trigger.selection()
                .sourcesRead()
                .flatMap(SourcePlan::topicSources)
                .anyMatch(source -> source.spec().knownColumn() != null);
        inStream = new Findings(features);
        ofCalls = new Findings(features);
        incompleteBefore = trigger.selection()
                .sourcesRead()
                .flatMap(read -> read.topicSources()
                        .filter(lostBefore::containsKey)
                        .map(input -> read.retention().acceptsAnyAge()
                                ? Long.MAX_VALUE
                                : requireNonNull(lostBefore.get(input))
                                        + read.retention().reach()))
                .reduce(Long.MIN_VALUE, Math::max);
    }

    public Findings inStream() {
        return inStream;
    }

    public Findings ofCalls() {
        return ofCalls;
    }

    public PromptFindings ofPrompts() {
        return ofPrompts;
    }

    public void run(Replay replay, LoggedScores scores, ProgressListener progress) {
        try (EventSorter recomputed = new EventSorter()) {
            replay.describe(
                    trigger,
                    true,
                    some -> some.stream()
                            .filter(result -> result.values() != null)
                            .forEach(result -> recomputed.add(
                                    result.query().event.time(),
                                    String.valueOf(result.query().event.label()).getBytes(UTF_8),
                                    encode(result))));
            Iterator<EventSorter.Item> events = recomputed.iterator();
            EventSorter.Item event = null;
            try (ProgressListener.Meter meter = progress.begin("Auditing", scores.size(), "results")) {
                for (List<LoggedScores.Logged> ofEvent : scores.byEvent()) {
                    while ((event == null || compare(event, ofEvent.get(0)) < 0) && events.hasNext()) {
                        event = events.next();
                    }
                    check(
                            ofEvent,
                            event != null && compare(event, ofEvent.get(0)) == 0 ? decode(event.content()) : null);
                    meter.advance(ofEvent.size());
                }
            }
        }
    }

    private static int compare(EventSorter.Item event, LoggedScores.Logged logged) {
        return event.time() != logged.time()
                ? Long.compare(event.time(), logged.time())
                : Arrays.compareUnsigned(event.tie(), logged.id());
    }

    private static byte[] encode(Replay.Result result) {
        PointInTimeQuery query = result.query();
        PointInTimeQuery.Suspect suspect = query.suspect();
        String late = suspect == null || suspect.arrivedAt() <= query.event.arrivedAt()
                ? null
                : suspect.label() + " of '" + suspect.source() + "', dated " + Instant.ofEpochMilli(suspect.time())
                        + ", arrived " + BigDecimal.valueOf(suspect.arrivedAt() - query.event.arrivedAt(), 3) + " s"
                        + " after this one";
        return Values.encode(
                Stream.concat(Arrays.stream(requireNonNull(result.values())), Stream.of(query.isErased(), late))
                        .toArray());
    }

    private Recomputed decode(byte[] content) {
        @Nullable Object[] values = Values.decode(content, features.size() + 2);
        return new Recomputed(
                values, Boolean.TRUE.equals(values[features.size()]), (String) values[features.size() + 1]);
    }

    /** A prompt decision waits for nothing and is expected to differ at times, so it is only set beside the score. */
    private void check(List<LoggedScores.Logged> ofEvent, @Nullable Recomputed now) {
        List<JsonNode> prompts = new ArrayList<>();
        JsonNode inTheStream = null;
        for (LoggedScores.Logged logged : ofEvent) {
            if (logged.score().has(Outcome.PROMPT)) {
                prompts.add(logged.score());
            } else {
                inTheStream = logged.call() ? inTheStream : logged.score();
                check(logged, now);
            }
        }
        ofPrompts.add(prompts, inTheStream);
    }

    private void check(LoggedScores.Logged logged, @Nullable Recomputed now) {
        Findings findings = logged.call() ? ofCalls : inStream;
        if (now == null || now.erased()) {
            findings.countUnchecked(
                    now == null ? "the topics do not have their events" : "one of their keys has been erased");
            return;
        }
        boolean differs = false;
        for (int i = 0; i < features.size(); i++) {
            String name = features.get(i).name();
            JsonNode was = logged.score().path("features").path(name);
            Object is = now.values()[i];
            // A feature that is newer than the result was never logged.
            if (!was.isMissingNode() && !same(was, is)) {
                differs = true;
                String cause = causeOf(logged, name, now);
                findings.add(
                        name,
                        cause,
                        () -> new Findings.Example(
                                logged.score().path("id").asText(),
                                Instant.ofEpochMilli(logged.time()).toString(),
                                was,
                                JSON.getNodeFactory()
                                        .rawValueNode(new com.fasterxml.jackson.databind.util.RawValue(
                                                new String(Json.write(out -> Json.writeValue(out, is)), UTF_8))),
                                cause.equals("a late event") ? cause + ": " + now.late() : cause));
            }
        }
        findings.countChecked(differs);
    }

    private String causeOf(LoggedScores.Logged logged, String feature, Recomputed now) {
        JsonNode score = logged.score();
        String status = score.path("statuses").path(feature).asText();
        if (status.equals("LAGGING") || status.equals("UNAVAILABLE")) {
            return "it was " + status;
        } else if (score.path("timed_out").asBoolean()) {
            return "the score ran out of its wait";
        } else if (now.late() != null) {
            return "a late event";
        } else if (logged.time() < incompleteBefore) {
            return "the topics no longer have the earlier events";
        } else if (logged.call()) {
            return "a call counts what has been stored or recorded by then, in any order";
        }
        return score.path("late").asBoolean()
                ? "the event itself was late"
                : readsKnownAt ? "an event may have arrived before its knownAt, as in a replay" : "unknown";
    }

    private static boolean same(JsonNode logged, @Nullable Object value) {
        if (value instanceof Double number) {
            return logged.isNumber() && isClose(logged.asDouble(), number);
        } else if (value instanceof Number number) {
            return logged.isNumber() && logged.decimalValue().compareTo(Numbers.decimal(number)) == 0;
        } else if (value instanceof float[] vector) {
            // A difference in a double's last digits can round to the next float.
            return logged.size() == vector.length
                    && IntStream.range(0, vector.length)
                            .allMatch(i -> Math.abs(logged.path(i).floatValue() - vector[i]) <= Math.ulp(vector[i]));
        } else if (value instanceof List<?> items) {
            return logged.isArray()
                    && logged.size() == items.size()
                    && IntStream.range(0, items.size()).allMatch(i -> same(logged.path(i), items.get(i)));
        } else if (value instanceof Map<?, ?> counts) {
            return logged.isObject()
                    && logged.size() == counts.size()
                    && counts.entrySet().stream()
                            .allMatch(count -> same(logged.path(String.valueOf(count.getKey())), count.getValue()));
        }
        return value == null
                ? logged.isNull()
                : !logged.isNull() && logged.asText().equals(value.toString());
    }

    static boolean isClose(double one, double other) {
        return Math.abs(one - other) <= RELATIVE * Math.max(Math.abs(one), Math.abs(other));
    }
}

package dev.freshet.serving.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.engine.control.Version;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.streams.StreamsRuntime;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.Plan;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists a version's dead letters. A letter is open until a later one says that it has been replayed.
 */
public final class DeadLetters {

    private static final Duration CLOCK_SKEW = Duration.ofMinutes(10);

    private final Plan plan;
    private final Deployment deployment;

    public DeadLetters(StreamsRuntime runtime) {

        plan = runtime.context().plan();
        deployment = runtime.registration().deployment();
    }

    /** A reader of the topic, which the caller closes. */
    public TopicReader reader() {
        return new TopicReader(deployment, deployment.deadLetters());
    }

    /**
     * What takes the next open letters from such a reader, each with its place under {@code letter}. An empty filter is
     * none.
     */
    public Function<TopicReader, List<byte[]>> listing(@Nullable String reason, @Nullable String source) {
        Predicate<ObjectNode> wanted = open(reason, source);
        return reader -> reader.records().stream()
                .map(DeadLetterJson::letterOf)
                .filter(wanted)
                .map(letter -> letter.toString().getBytes(UTF_8))
                .toList();
    }

    /** A reader of the letters of about the last so many milliseconds, which the caller closes. */
    public TopicReader readerOfLast(long millis) {
        TopicReader reader = reader();
        reader.seekToTime(System.currentTimeMillis() - millis - CLOCK_SKEW.toMillis());
        return reader;
    }

    /** What the pipeline has reported on the events of one load, among a reader's next letters. No feature is shown. */
    public static List<ObjectNode> ofLoad(long load, TopicReader reader) {
        String loadField = "\"load\":" + load;
        return reader.records().stream()
                .filter(record -> new String(record.value(), UTF_8).contains(loadField))
                .map(DeadLetterJson::letterOf)
                .filter(letter -> letter.path("load").asLong() == load && !letter.has("file"))
                .map(letter -> letter.retain("source", "reason", "detail", "event", "id"))
                .toList();
    }

    /**
     * An open letter about a record that this version cannot decode, and that another reads and has no letter about.
     *
     * @param until later letters are passed over, since the other may be about to write its own
     */
    Optional<ObjectNode> refusedOnlyHere(Version other, Instant until) {
        Set<String> refusedThere = new HashSet<>();
        Deployment theirs = deployment.inVersion(other.name());
        try (TopicReader reader = new TopicReader(theirs, theirs.deadLetters())) {
            reader.forEach(record -> Optional.of(DeadLetterJson.letterOf(record))
                    .filter(letter -> letter.has("origin"))
                    .map(DeadLetterJson::identityInSource)
                    .ifPresent(refusedThere::add));
        }
        Set<String> unread = new HashSet<>(deployment.userTopics().keySet());
        other.topics().keySet().forEach(topic -> unread.removeAll(List.of(topic, deployment.archiveOf(topic))));
        Predicate<ObjectNode> onlyHere = open(DeadLetter.Reason.INVALID.name(), null)
                .and(letter -> letter.has("origin")
                        && !unread.contains(letter.path("topic").asText())
                        && !refusedThere.contains(DeadLetterJson.identityInSource(letter))
                        && !Instant.parse(letter.path("reported_at").asText()).isAfter(until));
        Optional<ObjectNode> found = Optional.empty();
        try (TopicReader reader = reader()) {
            while (found.isEmpty() && !reader.atEnd()) {
                found = reader.records().stream()
                        .map(DeadLetterJson::letterOf)
                        .filter(onlyHere)
                        .findFirst();
            }
        }
        return found;
    }

    /** A test for the letters that no replay has closed. An empty filter is none. */
    Predicate<ObjectNode> open(@Nullable String reason, @Nullable String source) {
        String kind =
                Objects.requireNonNullElse(reason, "").toUpperCase(Locale.ROOT).replace('-', '_');
        String from =
                source == null || source.isEmpty() ? "" : plan.source(source).name();
        List<String> reasons =
                Stream.of(DeadLetter.Reason.values()).map(Enum::name).toList();
        if (!kind.isEmpty() && !reasons.contains(kind)) {
            throw RequestException.badInput(Messages.unknown("reason", kind, reasons));
        }
        Set<String> replayed = new HashSet<>();
        try (TopicReader reader = reader()) {
            reader.forEach(record -> {
                if (new String(record.value(), UTF_8).contains(DeadLetter.Reason.REPLAYED.name())) {
                    replayed.add(DeadLetterJson.closedBy(DeadLetterJson.letterOf(record)));
                }
            });
        }
        return letter -> !replayed.contains(DeadLetterJson.identityInSource(letter))
                && (from.isEmpty() || from.equals(letter.path("source").asText()))
                && (kind.isEmpty()
                        ? !letter.has("replays")
                        : kind.equals(letter.path("reason").asText()));
    }
}

package dev.freshet.offline.audit;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.decoding.Json;
import dev.freshet.decoding.Times;
import dev.freshet.engine.decision.LoggedValues;
import dev.freshet.files.EventSorter;
import dev.freshet.files.ProgressListener;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.store.value.ByteWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A scorer's logged results, in the order of their events' times and then of their ids as text. */
public final class LoggedScores implements Iterable<LoggedScores.Logged>, AutoCloseable {

    /**
     * One result.
     *
     * @param call whether it is from the decisions topic
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    public record Logged(long time, byte[] id, boolean call, JsonNode score) {}

    private final EventSorter sorter;

    /** They close the sorter with themselves. */
    public LoggedScores(EventSorter sorter) {
        this.sorter = sorter;
    }

    /** Adds all that a topic of scores or of decisions holds. */
    public void read(Deployment deployment, String topic, boolean calls, ProgressListener progress) {
        try (TopicReader reader = new TopicReader(deployment, topic);
                ProgressListener.Meter meter = progress.begin("Reading", 0, calls ? "decisions" : "scores")) {
            reader.forEach(record -> {
                long time = Json.read(record.value(), in -> {
                    while (in.nextValue() != null && !"event_time".equals(in.currentName())) {
                        // It is among the first fields.
                    }
                    return Times.parse(in.getText(), ZoneOffset.UTC).toEpochMilli();
                });
                sorter.add(
                        time,
                        record.key(),
                        new ByteWriter(record.value().length + 1)
                                .writeBoolean(calls)
                                .writeRaw(record.value())
                                .toBytes());
                meter.advance(1);
            });
        }
    }

    public long size() {
        return sorter.size();
    }

    @Override
    public Iterator<Logged> iterator() {
        Iterator<EventSorter.Item> items = sorter.iterator();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return items.hasNext();
            }

            @Override
            public Logged next() {
                EventSorter.Item item = items.next();
                try {
                    return new Logged(
                            item.time(),
                            item.tie(),
                            item.content()[0] != 0,
                            LoggedValues.JSON.readTree(item.content(), 1, item.content().length - 1));
                } catch (IOException foreign) {
                    throw new UncheckedIOException(foreign);
                }
            }
        };
    }

    /** The same, with the results of each event together. */
    public Iterable<List<Logged>> byEvent() {
        return () -> new Iterator<>() {
            private final Iterator<Logged> all = iterator();
            private @Nullable Logged upcoming = all.hasNext() ? all.next() : null;

            @Override
            public boolean hasNext() {
                return upcoming != null;
            }

            @Override
            public List<Logged> next() {
                Logged first = requireNonNull(upcoming);
                List<Logged> ofEvent = new ArrayList<>();
                while (upcoming != null
                        && upcoming.time() == first.time()
                        && Arrays.equals(upcoming.id(), first.id())) {
                    ofEvent.add(upcoming);
                    upcoming = all.hasNext() ? all.next() : null;
                }
                return ofEvent;
            }
        };
    }

    @Override
    public void close() {
        sorter.close();
    }
}

package dev.freshet.offline.replay;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.decoding.Formats;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.event.EventIds;
import dev.freshet.engine.event.ReplayHeader;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.error.RequestException;
import dev.freshet.files.ProgressListener;
import dev.freshet.files.TargetSchema;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaTypes;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.Cells;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives a replay the events of topics: a deployment's inboxes, the users' own, and before those their archives. */
public final class TopicEvents {
    private final Replay replay;
    private final Formats formats;
    private final Deployment deployment;
    private final @Nullable Inspection existing;
    private final Map<SourcePlan, Long> lostBefore = new HashMap<>();
    private final Map<SourcePlan, List<ColumnSpec>> empty = new LinkedHashMap<>();
    private final Set<String> emptied = new TreeSet<>();
    private long sequence;

    /** For the users' topics of a deployment, and with {@code existing}, for those that it has and knows of too. */
    public TopicEvents(Replay replay, Formats formats, Deployment deployment, @Nullable Inspection existing) {
        this.replay = replay;
        this.formats = formats;
        this.deployment = deployment;
        this.existing = existing;
    }

    public void read(SourcePlan source) {
        Set<String> topics = new TreeSet<>();
        deployment.userTopics().forEach((topic, sources) -> {
            if (sources.contains(source.name())) {
                topics.add(topic);
            }
        });
        try (ProgressListener.Meter meter = replay.progress().begin("Reading", 0, "records of " + source.name())) {
            if (existing != null) {
                existing.state().versions().all().stream()
                        .flatMap(version -> version.topics().values().stream())
                        .filter(topic -> topic.sources().contains(source.name()) && existing.exists(topic.topic()))
                        .forEach(topic -> topics.add(topic.topic()));
                if (existing.exists(deployment.inbox(source))) {
                    read(source, deployment.inbox(source), true, meter);
                }
            }
            topics.forEach(topic -> read(source, topic, false, meter));
        }
    }

    /** Says what the topics that have been read lack. */
    public void warn(Consumer<String> warnings) {
        empty.forEach((source, columns) -> columns.forEach(column ->
                warnings.accept("no event in the topics of '" + source.name() + "' gives '" + column.label() + "'.")));
        lostBefore.forEach((source, time) -> warnings.accept("the topics of '" + source.name()
                + "' no longer have every event before " + Instant.ofEpochMilli(time) + "."));
        emptied.forEach(topic -> warnings.accept("a partition of the topic '" + topic + "' has lost all its records."));
    }

    /** By source, the time before which its topics no longer have every event, where that is so. */
    public Map<SourcePlan, Long> lostBefore() {
        return lostBefore;
    }

    private void noteColumns(SourcePlan source, Event event) {
        empty.computeIfAbsent(
                        source,
                        first -> new ArrayList<>(TargetSchema.by(source.spec()).expected()))
                .removeIf(column -> !new Cells()
                        .moveTo(event.cells(), 0)
                        .isNull(source.spec().columns().indexOf(column)));
    }

    private void read(SourcePlan source, String topic, boolean inbox, ProgressListener.Meter meter) {
        long id = existing == null ? 0 : existing.idOf(topic);
        boolean byClock = source.spec()
                        .columns()
                        .get(source.spec().timeColumn())
                        .carrier()
                        .part()
                == ColumnSpec.Part.CLOCK;
        Map<Integer, Long> firstOffsets = new HashMap<>();
        Map<Integer, Long> firstArchived = new HashMap<>();
        Map<Integer, Long> firstTimes = new HashMap<>();
        Consumer<SourceRecord> take = record -> {
            firstTimes.merge(record.partition(), add(source, topic, inbox, record), Math::min);
            meter.advance(1);
        };
        long now = System.currentTimeMillis();
        Set<Integer> trimmed;
        try (TopicReader reader = new TopicReader(deployment, topic)) {
            trimmed = reader.trimmedPartitions();
            reader.forEach(record -> {
                firstOffsets.putIfAbsent(record.partition(), record.offset());
                take.accept(new SourceRecord(
                        id,
                        record.partition(),
                        record.offset(),
                        record.timestamp(),
                        byClock ? record.timestamp() : now,
                        record.key(),
                        record.value(),
                        KafkaTypes.fromKafka(record.headers())));
            });
        }
        if (existing != null && existing.state().versions().isArchived(topic)) {
            try (TopicReader reader = new TopicReader(deployment, deployment.archiveOf(topic))) {
                reader.forEach(archived -> {
                    SourceRecord record = SourceRecord.read(archived.value());
                    if (record.topicId() != id
                            || record.offset() < firstOffsets.getOrDefault(record.partition(), Long.MAX_VALUE)) {
                        firstArchived.putIfAbsent(record.partition(), record.offset());
                        take.accept(record);
                    }
                });
            }
        }
        firstOffsets.putAll(firstArchived);
        if (!firstOffsets.keySet().containsAll(trimmed)) {
            emptied.add(topic);
        }
        firstOffsets.forEach((partition, offset) -> {
            long first = requireNonNull(firstTimes.get(partition));
            // An inbox may begin with a load that was aborted, which is no loss.
            if ((!inbox || trimmed.contains(partition)) && offset > 0 && first != Long.MAX_VALUE) {
                lostBefore.merge(source, first, Math::max);
            }
        });
    }

    /** Adds a record's event, and returns its time, or the greatest long if it has none. */
    private long add(SourcePlan source, String topic, boolean inbox, SourceRecord record) {
        SourcePartition partition = new SourcePartition(topic, record.partition());
        try {
            ReplayHeader replacement = inbox ? ReplayHeader.in(record.headers()) : null;
            Event event = replacement != null && replacement.isNeedless(source, formats)
                    ? null
                    : record.eventOf(source, inbox ? null : topic, formats);
            if (event != null) {
                replay.add(
                        source,
                        source.spec().ordersById(inbox && replacement == null)
                                ? event
                                : new Event(event.time(), null, event.cells()),
                        (replacement == null ? record : replacement.original())::tie,
                        event.id() != null ? event.id() : EventIds.ofRecord(partition, record.offset()),
                        record.timestamp(),
                        sequence++);
                noteColumns(source, event);
                return event.time();
            }
        } catch (RequestException refused) {
            replay.rejects()
                    .add(
                            new DeadLetter(source.name(), DeadLetter.Reason.INVALID, refused.getMessage(), 0),
                            EventIds.ofRecord(partition, record.offset()),
                            out -> {
                                DeadLetter.writeOrigin(out, partition, record.offset());
                                DeadLetter.writeBytes(out, "value", record.value());
                            });
        }
        return Long.MAX_VALUE;
    }
}

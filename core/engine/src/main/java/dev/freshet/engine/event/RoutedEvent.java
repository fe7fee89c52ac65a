package dev.freshet.engine.event;

import dev.freshet.decoding.Json;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event at the admit stage.
 *
 * @param routedAt the wall time at which route read it, or the event that it was made from
 * @param tie orders it among the events of its time
 * @param cells its columns, encoded
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record RoutedEvent(
        SourcePlan source, long routedAt, long time, byte[] tie, EventTags tags, byte[] cells, Provenance provenance) {
    /** Where an event is from. */
    public sealed interface Provenance {
        /** What results call the event. */
        @Nullable
        Object label();

        /** Whether the event that it was made from was late. */
        boolean late();
    }

    /**
     * It was read from a topic.
     *
     * @param id the value of its id column, if it has one
     */
    public record FromTopic(
            SourcePartition partition,
            long offset,
            @Nullable Object id) implements Provenance {
        @Override
        public Object label() {
            return id != null ? id : EventIds.ofRecord(partition, offset);
        }

        @Override
        public boolean late() {
            return false;
        }
    }

    /** It was made from another event, which has been deduplicated already. */
    public record FromEvent(@Nullable Object label, boolean late) implements Provenance {}

    public static RoutedEvent derived(
            SourcePlan source,
            long routedAt,
            long time,
            byte[] tie,
            @Nullable Object label,
            EventTags tags,
            boolean late,
            byte[] cells) {
        return new RoutedEvent(source, routedAt, time, tie, tags, cells, new FromEvent(label, late));
    }

    /** The same event, as one of a source that has the same events. */
    public RoutedEvent as(SourcePlan other, EventTags newTags) {
        return new RoutedEvent(other, routedAt, time, tie, newTags, cells, provenance);
    }

    /** With nulls for the columns that the instance which routed it did not know. */
    public RoutedEvent withAllColumns() {
        int count = source.spec().columns().size();
        return source.widths().size() == 1 || new Cells().moveTo(cells, 0).has(count - 1, cells.length)
                ? this
                : new RoutedEvent(
                        source, routedAt, time, tie, tags, Values.encode(Values.decodeUpTo(cells, count)), provenance);
    }

    /** The same event, as one of its own source or of a lower level. */
    public RoutedEvent withColumnsOf(SourcePlan other) {
        return new RoutedEvent(
                        other,
                        routedAt,
                        time,
                        tie,
                        tags,
                        Values.encode(Values.decodeUpTo(
                                cells, source.columnsSharedWith(other).size())),
                        provenance)
                .withAllColumns();
    }

    public @Nullable Object label() {
        return provenance.label();
    }

    public boolean late() {
        return provenance.late();
    }

    public void writeDerived(ByteWriter out) {
        Values.write(
                out.writeUnsigned(source.index())
                        .writeLong(routedAt)
                        .writeLong(time)
                        .writeSized(tie),
                label());
        tags.writeTo(out).writeBoolean(late()).writeSized(cells);
    }

    public static RoutedEvent readDerived(Plan plan, ByteReader in) {
        return derived(
                plan.sources().get(in.readCount()),
                in.readLong(),
                in.readLong(),
                in.readSized(),
                Values.read(in),
                EventTags.read(in),
                in.readBoolean(),
                in.readSized());
    }

    public byte[] toDeadLetter(DeadLetter.Reason reason, String detail, long now) {
        List<ColumnSpec> columns = source.columnsSharedWith(source.declared());
        return new DeadLetter(source.declared().name(), reason, detail, tags.load()).toJson(now, out -> {
            if (provenance instanceof FromTopic read) {
                DeadLetter.writeOrigin(out, read.partition(), read.offset());
            }
            Json.writeValues(
                    out,
                    "event",
                    columns.stream().map(ColumnSpec::label).toList(),
                    Values.decodeUpTo(cells, columns.size()));
        });
    }
}

package dev.freshet.engine.message;

import dev.freshet.definition.Warnings;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.planner.Lookup;
import dev.freshet.planner.Selection;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What the score stage needs for one event. It travels as segments, which can be joined in any order: one from the
 * event itself, and some from each lookup.
 */
public final class FiringInputs {
    private static final int EVENT = -1;
    private static final int TIMED_OUT = -2;
    private static final int WARMING = -3;
    private static final int LATE = -4;
    private static final int GONE = -5;
    private static final int LINK = -6;

    public final @Nullable Object[] values;
    public byte[] cells = {};

    @Nullable
    public Object id;

    public EventTags tags = EventTags.NONE;
    public long routedAt;
    public boolean timedOut;
    public boolean late;
    public boolean gone;
    public Warnings warnings = Warnings.NONE;

    /** Reads segments. Their values are left out unless they were made for this selection. */
    public FiringInputs(Selection selection, byte[] segments, boolean ofSelection) {
        values = selection.newInputs();
        Link link = null;
        for (ByteReader in = new ByteReader(segments); in.hasMore(); ) {
            int first = (int) in.readSigned();
            switch (first) {
                case EVENT -> readEvent(selection, in);
                case WARMING -> warnings = warnings.with(readIndexes(in), Warnings.Kind.WARMING);
                case GONE -> {
                    gone = true;
                    link = null;
                }
                case LINK -> link = new Link(in.readCount(), in.readCount(), in.readCount());
                case LATE -> late = true;
                case TIMED_OUT -> {
                    timedOut = true;
                    warnings = warnings.with(readIndexes(in), Warnings.Kind.LAGGING);
                }
                default -> {
                    @Nullable Object[] answer = new Object[in.readCount()];
                    Arrays.setAll(answer, any -> Values.read(in));
                    if (ofSelection && link != null) {
                        Lookup lookup = selection.lookups().get(link.lookup());
                        lookup.makeRoom(values, link.keys());
                        lookup.put(values, link.place(), answer);
                    } else if (ofSelection) {
                        System.arraycopy(answer, 0, values, first, answer.length);
                    }
                    link = null;
                }
            }
        }
        for (Lookup lookup : selection.lookups()) {
            // Nothing is asked for a key that has no links.
            if (ofSelection && lookup.isLinked() && lookup.keyOf(new Cells().moveTo(cells, 0)) != null) {
                lookup.makeRoom(values, 0);
            }
        }
    }

    /** Some segments, followed by one that says which of a linked lookup's keys the next answer is for. */
    public static byte[] withLink(byte[] segments, int lookup, int place, int keys) {
        return new ByteWriter(segments.length + 8)
                .writeRaw(segments)
                .writeSigned(LINK)
                .writeUnsigned(lookup)
                .writeUnsigned(place)
                .writeUnsigned(keys)
                .toBytes();
    }

    private record Link(int lookup, int place, int keys) {}

    private void readEvent(Selection selection, ByteReader in) {
        tags = EventTags.read(in);
        routedAt = in.readSigned();
        id = Values.read(in);
        cells = in.readSized();
        selection.fill(values, new Cells().moveTo(cells, 0));
    }

    private static int[] readIndexes(ByteReader in) {
        int[] indexes = new int[in.readCount()];
        Arrays.setAll(indexes, any -> in.readCount());
        return indexes;
    }

    /** It has all the columns, since later definitions may need others. */
    public static byte[] ofEvent(Trigger trigger, RoutedEvent routed) {
        ByteWriter out = new ByteWriter(40 + routed.cells().length).writeSigned(EVENT);
        // Only an event that goes round again needs its routing time.
        Values.write(
                routed.tags().writeTo(out).writeSigned(trigger.target() == null ? 0 : routed.routedAt()),
                routed.label());
        return out.writeSized(routed.cells()).toBytes();
    }

    public static void writeAnswer(ByteWriter out, Lookup lookup, @Nullable Object[] answer) {
        out.writeSigned(lookup.firstInput()).writeUnsigned(answer.length);
        for (Object value : answer) {
            Values.write(out, value);
        }
    }

    /** Says that a lookup ran out of its wait, and which features were lagging then. */
    public static void writeTimedOut(ByteWriter out, int[] lagging) {
        writeIndexes(out.writeSigned(TIMED_OUT), lagging);
    }

    /** Says that the event is late, which the keep partitions of its other lookups may not know. */
    public static void writeLate(ByteWriter out) {
        out.writeSigned(LATE);
    }

    /** Says that a lookup was not read, since its trigger is gone. */
    public static void writeGone(ByteWriter out) {
        out.writeSigned(GONE);
    }

    public static void writeWarming(ByteWriter out, int[] warming) {
        if (warming.length > 0) {
            writeIndexes(out.writeSigned(WARMING), warming);
        }
    }

    private static void writeIndexes(ByteWriter out, int[] indexes) {
        out.writeUnsigned(indexes.length);
        Arrays.stream(indexes).forEach(out::writeUnsigned);
    }
}

package dev.freshet.pipeline.stage;

import dev.freshet.pipeline.definition.Warnings;
import dev.freshet.pipeline.plan.Lookup;
import dev.freshet.pipeline.plan.Selection;
import dev.freshet.pipeline.plan.Trigger;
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
final class Inputs {
    private static final int EVENT = -1;
    private static final int TIMED_OUT = -2;
    private static final int WARMING = -3;

    final @Nullable Object[] values;
    byte[] cells = {};

    @Nullable
    Object id;

    Marks marks = Marks.NONE;
    long routedAt;
    boolean timedOut;
    Warnings warnings = Warnings.NONE;

    /** Reads segments. Their values are left out unless they were made for this selection. */
    Inputs(Selection selection, byte[] segments, boolean ofSelection) {
        values = selection.newInputs();
        for (ByteReader in = new ByteReader(segments); in.hasMore(); ) {
            int first = (int) in.readSigned();
            switch (first) {
                case EVENT -> readEvent(selection, in);
                case WARMING -> warnings = warnings.with(readIndexes(in), Warnings.Kind.WARMING);
                case TIMED_OUT -> {
                    timedOut = true;
                    warnings = warnings.with(readIndexes(in), Warnings.Kind.LAGGING);
                }
                default -> {
                    for (int i = 0, count = in.readCount(); i < count; i++) {
                        Object value = Values.read(in);
                        if (ofSelection) {
                            values[first + i] = value;
                        }
                    }
                }
            }
        }
    }

    private void readEvent(Selection selection, ByteReader in) {
        marks = Marks.read(in);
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
    static byte[] ofEvent(Trigger trigger, Arrival arrival) {
        ByteWriter out = new ByteWriter(40 + arrival.cells().length).writeSigned(EVENT);
        // Only an event that goes round again needs its routing time.
        Values.write(
                arrival.marks().writeTo(out).writeSigned(trigger.target() == null ? 0 : arrival.routedAt()),
                arrival.label());
        return out.writeSized(arrival.cells()).toBytes();
    }

    static void writeAnswer(ByteWriter out, Lookup lookup, @Nullable Object[] answer) {
        out.writeSigned(lookup.firstInput()).writeUnsigned(answer.length);
        for (Object value : answer) {
            Values.write(out, value);
        }
    }

    /** Says that a lookup ran out of its wait, and which features were lagging then. */
    static void writeTimedOut(ByteWriter out, int[] lagging) {
        writeIndexes(out.writeSigned(TIMED_OUT), lagging);
    }

    static void writeWarming(ByteWriter out, int[] warming) {
        if (warming.length > 0) {
            writeIndexes(out.writeSigned(WARMING), warming);
        }
    }

    private static void writeIndexes(ByteWriter out, int[] indexes) {
        out.writeUnsigned(indexes.length);
        Arrays.stream(indexes).forEach(out::writeUnsigned);
    }
}

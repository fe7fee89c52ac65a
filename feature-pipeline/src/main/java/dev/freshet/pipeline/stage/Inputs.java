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
 * event itself, and one from each lookup.
 */
final class Inputs {
    private static final int EVENT = -1;
    private static final int TIMED_OUT = -2;

    final @Nullable Object[] values;

    @Nullable
    Object id;

    Marks marks = Marks.NONE;
    long routedAt;
    boolean timedOut;
    Warnings warnings = Warnings.NONE;

    Inputs(Selection selection, byte[] segments) {
        values = selection.newInputs();
        for (ByteReader in = new ByteReader(segments); in.hasMore(); ) {
            int first = (int) in.readSigned();
            int count = in.readCount();
            if (first == TIMED_OUT) {
                timedOut = true;
                for (; count > 0; count--) {
                    warnings = warnings.with(in.readCount(), Warnings.Kind.LAGGING);
                }
            } else if (first == EVENT) {
                first = 0;
                marks = Marks.read(in);
                routedAt = in.readSigned();
                id = Values.read(in);
            }
            for (int i = 0; i < count; i++) {
                values[first + i] = Values.read(in);
            }
        }
    }

    static byte[] ofEvent(Trigger trigger, Cells event, Arrival arrival) {
        ByteWriter out = new ByteWriter(48)
                .writeSigned(EVENT)
                .writeUnsigned(trigger.selection().fields().size());
        // Only an event that goes round again needs its routing time.
        Values.write(
                arrival.marks().writeTo(out).writeSigned(trigger.target() == null ? 0 : arrival.routedAt()),
                arrival.label());
        return out.writeRaw(trigger.selection().fieldsOf(event)).toBytes();
    }

    static void writeAnswer(ByteWriter out, Lookup lookup, @Nullable Object[] answer) {
        out.writeSigned(lookup.firstInput()).writeUnsigned(answer.length);
        for (Object value : answer) {
            Values.write(out, value);
        }
    }

    /** Says that a lookup ran out of its wait, and which features were lagging then. */
    static void writeTimedOut(ByteWriter out, int[] lagging) {
        out.writeSigned(TIMED_OUT).writeUnsigned(lagging.length);
        Arrays.stream(lagging).forEach(out::writeUnsigned);
    }
}

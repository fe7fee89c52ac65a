package dev.freshet.engine.keep;

import dev.freshet.engine.stage.Stage;
import dev.freshet.engine.time.FormatOneProgress;
import dev.freshet.store.value.ByteWriter;
import org.jspecify.annotations.Nullable;

/**
 * The offset of a keep partition's input below which a trigger's lookups have all been answered, which is what tells a
 * token's holder that its events are scored. Lookups leave in another order than they came. So it marks an offset and
 * how many lookups were waiting then, and reports that offset once those have all left.
 */
final class AnsweredOffset {
    private long nextSequence;
    private long waiting;
    private long answered;
    private long marked;
    private long markedSequence;
    private long waitingBeforeMark;

    AnsweredOffset(Stage.@Nullable Saved saved) {
        if (saved != null) {
            nextSequence = saved.in().readUnsigned();
            waiting = saved.in().readUnsigned();
            if (saved.format() == 1) {
                FormatOneProgress.readTable(saved.in());
            } else {
                answered = saved.in().readUnsigned();
            }
            marked = answered;
        }
    }

    /** Counts a lookup in, and returns its sequence number. */
    long arrived() {
        waiting++;
        return nextSequence++;
    }

    void left(long sequence) {
        waiting--;
        waitingBeforeMark -= sequence < markedSequence ? 1 : 0;
    }

    /** The offset, given the one below which every lookup has arrived. */
    long within(long arrived) {
        if (waitingBeforeMark == 0) {
            answered = waiting == 0 ? arrived : marked;
            marked = arrived;
            markedSequence = nextSequence;
            waitingBeforeMark = waiting;
        }
        return answered;
    }

    void writeTo(ByteWriter out) {
        out.writeUnsigned(nextSequence).writeUnsigned(waiting).writeUnsigned(answered);
    }
}

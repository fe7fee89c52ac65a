package dev.freshet.engine.message;

import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.time.FormatOneProgress;
import dev.freshet.planner.Plan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/** From keep to score.  */
public sealed interface ScoreMessage extends Message permits ScoreMessage.LookupResult, DerivedEvent {
    /** Takes each message of an envelope. */
    interface Receiver {
        void on(LookupResult result);

        void on(DerivedEvent derived);
    }

    /** What one of a firing's lookups has read, as segments of {@link FiringInputs}. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record LookupResult(Firing firing, byte[] segments) implements ScoreMessage {
        @Override
        public void writeTo(ByteWriter out) {
            firing.writeTo(Tag.LOOKUP_RESULT.writeTo(out)).writeSized(segments);
        }
    }

    static void readAll(int format, ByteReader in, Plan plan, Receiver receiver) {
        if (format == 1) {
            var unusedSender = in.readCount();
        }
        while (in.hasMore()) {
            Tag tag = Tag.read(in);
            switch (tag) {
                case LOOKUP_RESULT -> receiver.on(new LookupResult(Firing.read(in), in.readSized()));
                case DERIVED -> receiver.on(new DerivedEvent(RoutedEvent.readDerived(plan, in)));
                case REPORT -> plan.triggers().forEach(trigger -> FormatOneProgress.read(in));
                default -> throw tag.unexpected();
            }
        }
    }
}

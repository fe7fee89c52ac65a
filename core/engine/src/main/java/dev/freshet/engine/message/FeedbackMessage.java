package dev.freshet.engine.message;

import dev.freshet.engine.event.RoutedEvent;
import dev.freshet.engine.time.FormatOneProgress;
import dev.freshet.planner.Plan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/** From score back to admit, for what must be keyed or looked up again. */
public sealed interface FeedbackMessage extends Message permits FeedbackMessage.Restart, DerivedEvent {
    /** Takes each message of an envelope. */
    interface Receiver {
        void on(DerivedEvent derived);

        void on(Restart restart);
    }

    /** An event whose lookups were made under another stamp, or for a trigger that is gone, and must be made again. */
    record Restart(Trigger trigger, RoutedEvent event) implements FeedbackMessage {
        @Override
        public void writeTo(ByteWriter out) {
            event.writeDerived(Tag.RESTART.writeTo(out).writeUnsigned(trigger.index()));
        }
    }

    /** Its first byte is not that of a {@link RouteMessage.Header}. */
    static byte[] header() {
        return new byte[] {1};
    }

    /** Reads what follows that byte. */
    static void readAll(int format, ByteReader in, Plan plan, Receiver receiver) {
        if (format == 1) {
            var unusedSender = in.readCount();
        }
        while (in.hasMore()) {
            Tag tag = Tag.read(in);
            switch (tag) {
                case DERIVED -> receiver.on(new DerivedEvent(RoutedEvent.readDerived(plan, in)));
                case RESTART ->
                    receiver.on(new Restart(plan.triggers().get(in.readCount()), RoutedEvent.readDerived(plan, in)));
                case PROGRESS -> {
                    var unusedTrigger = in.readCount();
                    FormatOneProgress.read(in);
                }
                default -> throw tag.unexpected();
            }
        }
    }
}

package dev.freshet.engine.message;

import dev.freshet.engine.time.FormatOneProgress;
import dev.freshet.planner.Plan;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.planner.Trigger;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/** From admit to keep.  */
public sealed interface KeepMessage extends Message
        permits KeepMessage.AddRow, KeepMessage.LateCheck, KeepMessage.Restarted, LookupRequest, TableChanges {
    /** Takes each message of an envelope. */
    interface Receiver {
        void on(AddRow add);

        void on(LookupRequest request);

        void on(TableChanges changes);

        void on(LateCheck check);

        void on(Restarted restarted);
    }

    /** A row for one key's timeline. The journal holds these too, without their tags. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record AddRow(TimelinePlan timeline, byte[] key, Row row) implements KeepMessage {
        public static AddRow readFields(Plan plan, ByteReader in) {
            return new AddRow(
                    plan.timelines().get(in.readCount()),
                    in.readSized(),
                    new Row(in.readLong(), in.readSized(), in.readSized()));
        }

        public ByteWriter writeFields(ByteWriter out) {
            return out.writeUnsigned(timeline.index())
                    .writeSized(key)
                    .writeLong(row.time())
                    .writeSized(row.tie())
                    .writeSized(row.cells());
        }

        @Override
        public void writeTo(ByteWriter out) {
            writeFields(Tag.ROW.writeTo(out));
        }
    }

    /** An event that sets no timer, but is counted as missed if the trigger's results for its time are out. */
    record LateCheck(Trigger trigger, long time) implements KeepMessage {
        @Override
        public void writeTo(ByteWriter out) {
            Tag.LATE_CHECK.writeTo(out).writeUnsigned(trigger.index()).writeLong(time);
        }
    }

    /** A lookup that is made again after a revision. Time has moved on meanwhile, which does not make it late. */
    record Restarted(LookupRequest request) implements KeepMessage {
        @Override
        public void writeTo(ByteWriter out) {
            request.writeFields(Tag.RESTARTED_LOOKUP.writeTo(out));
        }
    }

    static void readAll(int format, ByteReader in, Plan plan, Receiver receiver) {
        if (format == 1) {
            var unusedSender = in.readCount();
        }
        while (in.hasMore()) {
            Tag tag = Tag.read(in);
            switch (tag) {
                case ROW -> receiver.on(AddRow.readFields(plan, in));
                case LOOKUP -> receiver.on(LookupRequest.readFields(in));
                case TABLE_CHANGES -> receiver.on(TableChanges.readFields(plan, in));
                case LATE_CHECK -> receiver.on(new LateCheck(plan.triggers().get(in.readCount()), in.readLong()));
                case RESTARTED_LOOKUP -> receiver.on(new Restarted(LookupRequest.readFields(in)));
                case REPORT -> FormatOneProgress.read(in);
                default -> throw tag.unexpected();
            }
        }
    }
}

package dev.freshet.engine.message;

import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.OffsetReset;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import org.jspecify.annotations.Nullable;

/** From route or a backfill to admit. An envelope is about one source partition. */
public sealed interface RouteMessage extends Message {
    /** Takes each message of an envelope. */
    interface Receiver {
        void on(Event event);

        void on(Refused refused);

        void on(ForArchive archived);

        void on(Reset reset);

        void on(Resumed resumed);

        void on(ReadBelow read);

        /** Takes what format 1 sent in place of {@link ReadBelow}. */
        void on(Progress progress);
    }

    /**
     * What an envelope starts with.
     *
     * @param backfill the revision whose backfill has read the partition, or 0 for route
     */
    record Header(SourcePartition partition, long topicId, int backfill) {
        private static final int FROM_ROUTE = 0;
        private static final int FROM_BACKFILL = 2;

        /** Null if the envelope is from score, as some in admit's topic are. Their first byte tells. */
        public static @Nullable Header read(ByteReader in) {
            int from = in.readByte();
            return from != FROM_ROUTE && from != FROM_BACKFILL
                    ? null
                    : new Header(SourcePartition.read(in), in.readLong(), from == FROM_ROUTE ? 0 : in.readCount());
        }

        public byte[] toBytes() {
            ByteWriter out = partition
                    .writeTo(new ByteWriter(64).writeByte(backfill == 0 ? FROM_ROUTE : FROM_BACKFILL))
                    .writeLong(topicId);
            return (backfill == 0 ? out : out.writeUnsigned(backfill)).toBytes();
        }
    }

    /**
     * A decoded event.
     *
     * @param originalTie its place where it was first read, if it now comes from an archive or replays a dead letter
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Event(
            byte @Nullable [] originalTie,
            long offset,
            SourcePlan source,
            long routedAt,
            long time,
            EventTags tags,
            byte[] cells)
            implements RouteMessage {
        public Event with(EventTags other) {
            return new Event(originalTie, offset, source, routedAt, time, other, cells);
        }

        private static Event read(byte @Nullable [] originalTie, Plan plan, ByteReader in) {
            return new Event(
                    originalTie,
                    in.readUnsigned(),
                    plan.sources().get(in.readCount()),
                    in.readLong(),
                    in.readLong(),
                    EventTags.read(in),
                    in.readSized());
        }

        @Override
        public void writeTo(ByteWriter out) {
            if (originalTie == null) {
                Tag.EVENT.writeTo(out);
            } else {
                Tag.EVENT_WITH_TIE.writeTo(out).writeSized(originalTie);
            }
            out.writeUnsigned(offset)
                    .writeUnsigned(source.index())
                    .writeLong(routedAt)
                    .writeLong(time);
            tags.writeTo(out).writeSized(cells);
        }
    }

    /** A record's dead letter. It goes through admit, which knows whether the offset has been read before. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Refused(long offset, byte[] letter) implements RouteMessage {
        @Override
        public void writeTo(ByteWriter out) {
            Tag.REFUSED.writeTo(out).writeUnsigned(offset).writeSized(letter);
        }
    }

    /** A record's copy for the archive, which goes through admit for the same reason. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record ForArchive(long offset, byte[] record) implements RouteMessage {
        @Override
        public void writeTo(ByteWriter out) {
            Tag.FOR_ARCHIVE.writeTo(out).writeUnsigned(offset).writeSized(record);
        }
    }

    /** The partition is not read on from its last offset. */
    record Reset(OffsetReset reset) implements RouteMessage {
        @Override
        public void writeTo(ByteWriter out) {
            reset.writeTo(Tag.RESET.writeTo(out));
        }
    }

    /**
     * How far the partition had been read before a reset or a new topic. Admit knows only of the records that came to
     * it.
     */
    record Resumed(long topicId, long nextOffset) implements RouteMessage {
        @Override
        public void writeTo(ByteWriter out) {
            Tag.RESUMED.writeTo(out).writeLong(topicId).writeUnsigned(nextOffset);
        }
    }

    /** The receiver has been sent all of its messages from below this offset. */
    record ReadBelow(long nextOffset) implements RouteMessage {
        @Override
        public void writeTo(ByteWriter out) {
            Tag.READ_BELOW.writeTo(out).writeUnsigned(nextOffset);
        }
    }

    /** Reads what follows the header. */
    static void readAll(ByteReader in, Plan plan, Receiver receiver) {
        while (in.hasMore()) {
            Tag tag = Tag.read(in);
            switch (tag) {
                case EVENT -> receiver.on(Event.read(null, plan, in));
                case EVENT_WITH_TIE -> receiver.on(Event.read(in.readSized(), plan, in));
                case REFUSED -> receiver.on(new Refused(in.readUnsigned(), in.readSized()));
                case FOR_ARCHIVE -> receiver.on(new ForArchive(in.readUnsigned(), in.readSized()));
                case RESET -> receiver.on(new Reset(OffsetReset.read(in)));
                case RESUMED -> receiver.on(new Resumed(in.readLong(), in.readUnsigned()));
                case READ_BELOW -> receiver.on(new ReadBelow(in.readUnsigned()));
                case PROGRESS -> receiver.on(Progress.read(in));
                default -> throw tag.unexpected();
            }
        }
    }
}

package dev.freshet.pipeline.stage;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/**
 * Identifies what one event has set off on its way through the stages.
 *
 * @param parts how many lookups must be answered for it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Ticket(int trigger, long time, byte[] tie, int parts, boolean late) {
    ByteWriter writeTo(ByteWriter out) {
        return out.writeUnsigned(trigger)
                .writeLong(time)
                .writeSized(tie)
                .writeUnsigned(parts)
                .writeBoolean(late);
    }

    static Ticket read(ByteReader in) {
        return new Ticket(in.readCount(), in.readLong(), in.readSized(), in.readCount(), in.readBoolean());
    }
}

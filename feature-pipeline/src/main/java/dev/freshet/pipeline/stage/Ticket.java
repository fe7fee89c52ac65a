package dev.freshet.pipeline.stage;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/**
 * Identifies one scoring of one event on its way through the stages.
 *
 * @param parts how many lookups must be answered before it can be scored
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Ticket(int scorer, long time, byte[] tie, int parts, boolean late) {
    ByteWriter writeTo(ByteWriter out) {
        return out.writeUnsigned(scorer)
                .writeLong(time)
                .writeSized(tie)
                .writeUnsigned(parts)
                .writeBoolean(late);
    }

    static Ticket read(ByteReader in) {
        return new Ticket(in.readCount(), in.readLong(), in.readSized(), in.readCount(), in.readBoolean());
    }
}

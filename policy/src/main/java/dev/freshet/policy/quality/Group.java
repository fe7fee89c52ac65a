package dev.freshet.policy.quality;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/**
 * The events that one tally is of.
 *
 * @param day of their time, in UTC and since 1970
 * @param name of the model or the rule
 */
record Group(long day, Kind kind, int policy, String name) {
    /** What its events have in common. The order is stored. */
    enum Kind {
        MODEL,
        SHADOW,
        RULE,
        SHADOW_RULE
    }

    @SuppressWarnings("EnumOrdinal")
    ByteWriter writeTo(ByteWriter out) {
        return out.writeOrderedLong(day)
                .writeByte(kind.ordinal())
                .writeUnsigned(policy)
                .writeString(name);
    }

    static Group read(ByteReader in) {
        return new Group(in.readOrderedLong(), Kind.values()[in.readByte()], in.readCount(), in.readString());
    }
}

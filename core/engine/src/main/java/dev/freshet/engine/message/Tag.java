package dev.freshet.engine.message;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import org.jspecify.annotations.Nullable;

/** The byte that a {@link Message} starts with. Topics store these, so they never change. */
enum Tag {
    EVENT(1),
    REFUSED(2),
    /** Only format 1 has this, and {@link #REPORT}. */
    PROGRESS(3),
    ROW(4),
    LOOKUP(5),
    LOOKUP_RESULT(6),
    REPORT(7),
    TABLE_CHANGES(8),
    LATE_CHECK(9),
    DERIVED(10),
    FOR_ARCHIVE(11),
    EVENT_WITH_TIE(12),
    RESTART(13),
    RESET(14),
    READ_BELOW(15),
    RESUMED(16),
    RESTARTED_LOOKUP(17);

    private static final @Nullable Tag[] BY_CODE = new Tag[256];

    static {
        for (Tag tag : values()) {
            BY_CODE[tag.code] = tag;
        }
    }

    private final int code;

    Tag(int code) {
        this.code = code;
    }

    static Tag read(ByteReader in) {
        int code = in.readByte();
        Tag tag = BY_CODE[code];
        if (tag == null) {
            throw new IllegalStateException("an envelope has a message of the unknown kind " + code);
        }
        return tag;
    }

    ByteWriter writeTo(ByteWriter out) {
        return out.writeByte(code);
    }

    IllegalStateException unexpected() {
        return new IllegalStateException("an envelope has a message of the unexpected kind " + this);
    }
}

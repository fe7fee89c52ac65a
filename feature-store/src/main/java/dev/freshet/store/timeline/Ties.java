package dev.freshet.store.timeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;

/** Tie-breakers: bytes whose unsigned order is the order of events that have the same time. */
public final class Ties {
    private static final int PART_BYTES = 1 + Integer.BYTES;

    private Ties() {}

    /** After every event's tie-breaker: no UTF-8 text and no encoded number starts with this byte. */
    public static byte[] last() {
        return new byte[] {(byte) 0xFF};
    }

    /** For an id, which is a {@link Long} or a {@link String}. Text is ordered by code point. */
    public static byte[] ofId(Object id) {
        return id instanceof Long number ? write(new ByteWriter(9), number).toBytes() : ((String) id).getBytes(UTF_8);
    }

    /** The id that {@link #ofId} was given. */
    public static Object idOf(byte[] tie, boolean number) {
        if (!number) {
            return new String(tie, UTF_8);
        }
        long id = (tie[0] & 0xFF) < 0x80 ? -1 : 0;
        for (int index = 1; index < tie.length; index++) {
            id = (id << 8) | (tie[index] & 0xFF);
        }
        return id;
    }

    /**
     * For an event without an id.
     *
     * @param topic tells apart records of two topics that have the same partition and offset
     */
    public static byte[] ofOffset(int partition, long offset, int topic) {
        return write(write(write(new ByteWriter(16), partition), offset), topic).toBytes();
    }

    /** For an event without an id that became known some milliseconds after its time. It follows those known sooner. */
    public static byte[] knownLater(long delay, byte[] place) {
        return write(new ByteWriter(32).writeByte(0xF0), delay).writeRaw(place).toBytes();
    }

    /** For one of the events that were made from another. They follow it, before any other event. */
    public static byte[] ofPart(byte[] whole, int index) {
        return new ByteWriter(whole.length + PART_BYTES)
                .writeRaw(whole)
                .writeByte(0)
                .writeInt(index)
                .toBytes();
    }

    /** That of the event from which a part was made. */
    public static byte[] ofWhole(byte[] part) {
        return Arrays.copyOf(part, part.length - PART_BYTES);
    }

    /** For an event in a union, given its member's place there. */
    public static byte[] inUnion(int member, byte[] tie) {
        return new ByteWriter(1 + tie.length).writeByte(member).writeRaw(tie).toBytes();
    }

    /** The member that {@link #inUnion} was given. */
    public static int memberOf(byte[] inUnion) {
        return inUnion[0];
    }

    /** The tie that {@link #inUnion} was given. */
    public static byte[] inMember(byte[] inUnion) {
        return Arrays.copyOfRange(inUnion, 1, inUnion.length);
    }

    /** After an event and all its parts. */
    public static byte[] afterParts(byte[] whole) {
        return new ByteWriter(whole.length + 2)
                .writeRaw(whole)
                .writeByte(0)
                .writeByte(0xFF)
                .toBytes();
    }

    static boolean belongsTo(byte[] tie, byte[] whole) {
        int difference = Arrays.mismatch(tie, whole);
        return difference < 0 || (difference == whole.length && tie[difference] == 0);
    }

    /** A byte for the sign and the length, then only the bytes that the number needs. */
    private static ByteWriter write(ByteWriter out, long number) {
        int length = (Long.SIZE - Long.numberOfLeadingZeros(number < 0 ? ~number : number) + 7) / 8;
        out.writeByte(number < 0 ? 0x7F - length : 0x80 + length);
        for (int index = length - 1; index >= 0; index--) {
            out.writeByte((int) (number >> (8 * index)));
        }
        return out;
    }
}

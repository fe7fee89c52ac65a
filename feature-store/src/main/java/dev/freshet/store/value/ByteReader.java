package dev.freshet.store.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what {@link ByteWriter} wrote. */
public final class ByteReader {
    private byte[] bytes;
    private int position;

    public ByteReader(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Moves to a place in any array, so that one reader serves a whole scan. */
    public ByteReader moveTo(byte[] newBytes, int newPosition) {
        // A stored reference costs a write barrier, and a scan stays in one array.
        if (bytes != newBytes) {
            bytes = newBytes;
        }
        position = newPosition;
        return this;
    }

    public int position() {
        return position;
    }

    public boolean hasMore() {
        return position < bytes.length;
    }

    public void skip(int count) {
        position += count;
    }

    public int readByte() {
        return bytes[position++] & 0xFF;
    }

    public boolean readBoolean() {
        return readByte() != 0;
    }

    public int readInt() {
        int value = (int) ByteWriter.INTS.get(bytes, position);
        position += Integer.BYTES;
        return value;
    }

    public long readLong() {
        long value = (long) ByteWriter.LONGS.get(bytes, position);
        position += Long.BYTES;
        return value;
    }

    public long readOrderedLong() {
        return readLong() ^ Long.MIN_VALUE;
    }

    public double readDouble() {
        return Double.longBitsToDouble(readLong());
    }

    public long readUnsigned() {
        long value = bytes[position++];
        if (value >= 0) {
            return value;
        }
        value &= 0x7F;
        for (int shift = 7; ; shift += 7) {
            byte next = bytes[position++];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    /** An unsigned value that counts or indexes something. */
    public int readCount() {
        return (int) readUnsigned();
    }

    public long readSigned() {
        long folded = readUnsigned();
        return (folded >>> 1) ^ -(folded & 1);
    }

    public byte[] readSized() {
        int length = readCount();
        position += length;
        return Arrays.copyOfRange(bytes, position - length, position);
    }

    /** A count, and that many items. */
    public <T extends @Nullable Object> List<T> readList(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        for (int left = readCount(); left > 0; left--) {
            items.add(item.get());
        }
        return items;
    }

    public String readString() {
        int length = readCount();
        position += length;
        return new String(bytes, position - length, length, UTF_8);
    }
}

package dev.freshet.store.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing buffer. {@link ByteReader} reads what it writes. */
public final class ByteWriter {
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private byte[] bytes;
    private int size;

    public ByteWriter(int capacity) {
        bytes = new byte[capacity];
    }

    public ByteWriter writeByte(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
        return this;
    }

    public ByteWriter writeBoolean(boolean value) {
        return writeByte(value ? 1 : 0);
    }

    public ByteWriter writeInt(int value) {
        reserve(Integer.BYTES);
        INTS.set(bytes, size, value);
        size += Integer.BYTES;
        return this;
    }

    public ByteWriter writeLong(long value) {
        reserve(Long.BYTES);
        LONGS.set(bytes, size, value);
        size += Long.BYTES;
        return this;
    }

    /** Eight bytes whose unsigned order is the order of the values. */
    public ByteWriter writeOrderedLong(long value) {
        return writeLong(value ^ Long.MIN_VALUE);
    }

    public ByteWriter writeDouble(double value) {
        return writeLong(Double.doubleToRawLongBits(value));
    }

    /** Seven bits a byte: short for small values that are not negative. */
    public ByteWriter writeUnsigned(long value) {
        reserve(10);
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            bytes[size++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    /** Short for values near zero, of either sign. */
    public ByteWriter writeSigned(long value) {
        return writeUnsigned((value << 1) ^ (value >> 63));
    }

    public ByteWriter writeRaw(byte[] source, int from, int to) {
        reserve(to - from);
        System.arraycopy(source, from, bytes, size, to - from);
        size += to - from;
        return this;
    }

    public ByteWriter writeRaw(byte[] source) {
        return writeRaw(source, 0, source.length);
    }

    /** The bytes, after their length. */
    public ByteWriter writeSized(byte[] source) {
        return writeUnsigned(source.length).writeRaw(source);
    }

    public ByteWriter writeSized(ByteWriter source) {
        return writeUnsigned(source.size).writeRaw(source.bytes, 0, source.size);
    }

    public ByteWriter writeString(String text) {
        return writeSized(text.getBytes(UTF_8));
    }

    public int size() {
        return size;
    }

    public ByteWriter clear() {
        size = 0;
        return this;
    }

    /** Points a reader at what has been written, from a place on. It is good until the next write. */
    public ByteReader readFrom(int position, ByteReader reused) {
        return reused.moveTo(bytes, position);
    }

    public byte[] toBytes() {
        return Arrays.copyOf(bytes, size);
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
        }
    }
}

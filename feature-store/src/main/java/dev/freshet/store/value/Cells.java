package dev.freshet.store.value;

import java.util.Arrays;

/** Reaches the encoded values of a row by index, without decoding the others. One instance serves many rows. */
public final class Cells {
    private byte[] bytes = new byte[0];
    private final ByteReader reader = new ByteReader(bytes);
    private int[] starts = new int[8];
    private int located;

    public Cells moveTo(byte[] newBytes, int start) {
        if (bytes != newBytes) {
            bytes = newBytes;
        }
        starts[0] = start;
        located = 0;
        return this;
    }

    /** A reader at the value's tag, good until the next call. */
    public ByteReader at(int index) {
        return reader.moveTo(bytes, start(index));
    }

    /** Points another instance at the items of the list at an index, and returns that. */
    public Cells itemsOf(int index, Cells other) {
        ByteReader list = at(index);
        list.skip(1);
        list.readCount();
        return other.moveTo(bytes, list.position());
    }

    /** Whether a value of this index starts before a place in the array. */
    public boolean has(int index, int end) {
        for (int known = Math.min(located, index); start(known) < end; known++) {
            if (known == index) {
                return true;
            }
        }
        return false;
    }

    public boolean isNull(int index) {
        return !Values.enter(at(index));
    }

    /** The chosen values, still encoded, one after another. */
    public byte[] select(int[] indexes) {
        int length = 0;
        for (int index : indexes) {
            length += start(index + 1) - start(index);
        }
        byte[] selected = new byte[length];
        int filled = 0;
        for (int index : indexes) {
            int size = starts[index + 1] - starts[index];
            System.arraycopy(bytes, starts[index], selected, filled, size);
            filled += size;
        }
        return selected;
    }

    /** Where the value of an index starts in the array, or where the one before it ends. */
    public int start(int index) {
        while (located < index) {
            Values.skip(reader.moveTo(bytes, starts[located]));
            if (++located == starts.length) {
                starts = Arrays.copyOf(starts, located * 2);
            }
            starts[located] = reader.position();
        }
        return starts[index];
    }
}

package dev.freshet.store.value;

/** The version that starts every stored record and every record between stages. */
public final class Format {
    public static final int VERSION = 1;

    private Format() {}

    /** A writer that has written the version. */
    public static ByteWriter writer(int capacity) {
        return new ByteWriter(capacity).writeByte(VERSION);
    }

    /** A reader placed after the version, which must be one that this build knows. */
    public static ByteReader reader(byte[] record) {
        ByteReader reader = new ByteReader(record);
        int version = reader.readByte();
        if (version != VERSION) {
            throw new IllegalStateException("found a record of format version " + version
                    + ", but this build of Freshet reads version " + VERSION);
        }
        return reader;
    }
}

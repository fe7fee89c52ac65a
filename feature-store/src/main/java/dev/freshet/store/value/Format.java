package dev.freshet.store.value;

/** The version that starts every stored record and every record between stages. */
public final class Format {
    /** That of each kind of record that has not changed since the first release. */
    public static final int VERSION = 1;

    /** That of the stages' own records, their envelopes and the progress log. */
    public static final int LATEST = 2;

    private Format() {}

    /** A writer that has written the version. */
    public static ByteWriter writer(int capacity) {
        return new ByteWriter(capacity).writeByte(VERSION);
    }

    /** A reader placed after the version, which must be one that this build knows. */
    public static ByteReader reader(byte[] record) {
        ByteReader reader = new ByteReader(record);
        readVersion(reader, VERSION);
        return reader;
    }

    /** Reads a record's version, which must be no later than the latest of its kind. */
    public static int readVersion(ByteReader record, int latest) {
        int version = record.readByte();
        if (version < VERSION || version > latest) {
            throw new IllegalStateException("found a record of format version " + version
                    + ", but this build of Freshet reads version " + latest);
        }
        return version;
    }
}

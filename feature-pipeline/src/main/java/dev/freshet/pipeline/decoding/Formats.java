package dev.freshet.pipeline.decoding;

/**
 * Turns the keys and values of users' topics into JSON, so that one decoder checks them all. What cannot be is refused
 * with a {@link RequestException}. It is safe for many threads.
 */
public interface Formats {
    /** For topics that hold only JSON. */
    Formats JSON = new Formats() {
        @Override
        public byte[] valueOf(String source, byte[] value) {
            return value;
        }

        @Override
        public byte[] keyOf(byte[] key) {
            return key;
        }

        @Override
        public boolean mayWait() {
            return false;
        }

        @Override
        public boolean isReady(byte[] framed) {
            return true;
        }
    };

    /** Whether bytes start as the Schema Registry's format does: with 0, and a schema's id. */
    static boolean isFramed(byte[] bytes) {
        return bytes.length > Integer.BYTES && bytes[0] == 0;
    }

    byte[] valueOf(String source, byte[] value);

    /** A framed key as a JSON object, or as plain text if it is one value. */
    byte[] keyOf(byte[] key);

    /** Whether {@link #isReady} can ever be false. */
    boolean mayWait();

    /** Whether framed bytes can be turned or refused without waiting. If not, their schema is on its way. */
    boolean isReady(byte[] framed);
}

package dev.freshet.store.state;

/** One partition's records, for the one thread that writes them. */
public interface RecordStore extends RecordReader {
    void put(byte[] key, byte[] value);

    /** The same as {@link #put}, for a key that the store has never held. */
    default void create(byte[] key, byte[] value) {
        put(key, value);
    }

    void delete(byte[] key);
}

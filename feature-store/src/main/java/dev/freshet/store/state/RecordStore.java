package dev.freshet.store.state;

/** One partition's records, for the one thread that writes them. */
public interface RecordStore extends RecordReader {
    void put(byte[] key, byte[] value);

    void delete(byte[] key);
}

package dev.freshet.offline;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Iterator;
import java.util.List;

/** Sorted events in a temporary file, which goes when it is closed or the process ends. */
final class SpilledRun implements Iterator<EventSorter.Item>, Closeable {
    private static final int BUFFER = 1 << 16;

    private final DataInputStream in;
    private int left;

    SpilledRun(List<EventSorter.Item> items) {
        try {
            FileChannel file = FileChannel.open(
                    Files.createTempFile("freshet-sort", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            DataOutputStream out =
                    new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), BUFFER));
            ByteWriter record = new ByteWriter(512);
            for (EventSorter.Item item : items) {
                record.clear()
                        .writeLong(item.time())
                        .writeUnsigned(item.source())
                        .writeSized(item.tie())
                        .writeUnsigned(item.sequence())
                        .writeSized(item.json());
                out.writeInt(record.size());
                out.write(record.toBytes());
            }
            out.flush();
            in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0)), BUFFER));
            left = items.size();
        } catch (IOException failure) {
            throw cannotSort(failure);
        }
    }

    @Override
    public boolean hasNext() {
        return left > 0;
    }

    @Override
    public EventSorter.Item next() {
        try {
            byte[] bytes = new byte[in.readInt()];
            in.readFully(bytes);
            left--;
            ByteReader record = new ByteReader(bytes);
            return new EventSorter.Item(
                    record.readLong(),
                    record.readCount(),
                    record.readSized(),
                    record.readUnsigned(),
                    record.readSized());
        } catch (IOException failure) {
            throw cannotSort(failure);
        }
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    private static FileException cannotSort(IOException failure) {
        return new FileException(
                Path.of(System.getProperty("java.io.tmpdir")),
                "cannot sort in this folder: " + Messages.rootCause(failure));
    }
}

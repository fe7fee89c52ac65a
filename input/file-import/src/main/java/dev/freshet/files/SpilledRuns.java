package dev.freshet.files;

import static java.util.Objects.requireNonNull;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs of sorted events in one temporary file, which goes when it is closed or the process ends. A run is blocks, each
 * after its size.
 */
final class SpilledRuns implements AutoCloseable {
    /** Reading takes this much heap for each run. */
    static final int BLOCK = 32 * 1024;

    private final List<Long> ends = new ArrayList<>(List.of(0L));
    private @Nullable FileChannel file;

    void add(List<EventSorter.Item> items) {
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile("freshet-sort", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            ByteWriter block = new ByteWriter(2 * BLOCK);
            for (int i = 0; i < items.size(); i++) {
                EventSorter.Item item = items.get(i);
                block.writeLong(item.time())
                        .writeUnsigned(item.source())
                        .writeSized(item.tie())
                        .writeUnsigned(item.sequence())
                        .writeSized(item.content());
                if (block.size() >= BLOCK || i == items.size() - 1) {
                    ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES + block.size())
                            .putInt(block.size())
                            .put(block.toBytes())
                            .flip();
                    while (bytes.hasRemaining()) {
                        file.write(bytes);
                    }
                    block.clear();
                }
            }
            ends.add(file.position());
        } catch (IOException failure) {
            throw TemporaryFolder.cannotUse(failure);
        }
    }

    /** Each run from its start. */
    Stream<Iterator<EventSorter.Item>> open() {
        return IntStream.range(1, ends.size()).mapToObj(run -> new Run(ends.get(run - 1), ends.get(run)));
    }

    int count() {
        return ends.size() - 1;
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException failure) {
            throw TemporaryFolder.cannotUse(failure);
        }
    }

    private final class Run implements Iterator<EventSorter.Item> {
        private final long end;
        private long position;
        private ByteReader block = new ByteReader(new byte[0]);

        Run(long position, long end) {
            this.position = position;
            this.end = end;
        }

        @Override
        public boolean hasNext() {
            return block.hasMore() || position < end;
        }

        @Override
        public EventSorter.Item next() {
            if (!block.hasMore()) {
                block = new ByteReader(read(new ByteReader(read(Integer.BYTES)).readInt()));
            }
            return new EventSorter.Item(
                    block.readLong(), block.readCount(), block.readSized(), block.readUnsigned(), block.readSized());
        }

        private byte[] read(int length) {
            byte[] bytes = new byte[length];
            try {
                for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
                    if (requireNonNull(file).read(rest, position + rest.position()) < 0) {
                        throw new EOFException();
                    }
                }
            } catch (IOException failure) {
                throw TemporaryFolder.cannotUse(failure);
            }
            position += length;
            return bytes;
        }
    }
}

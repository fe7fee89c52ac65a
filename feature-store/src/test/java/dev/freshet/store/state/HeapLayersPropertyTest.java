package dev.freshet.store.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The layers that hold writes on the heap behave like plain maps, also when they are reopened after a flush. */
class HeapLayersPropertyTest {
    static LongStream seeds() {
        return LongStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aPagedMapEqualsATreeMap(long seed) {
        Random random = new Random(seed);
        MemoryStore store = new MemoryStore();
        int cachedPages = 1 + random.nextInt(12);
        int sparePages = (int) seed % 2 * 5;
        Semaphore spare = new Semaphore(sparePages);
        Supplier<PagedMap> open = () -> new PagedMap(store, new byte[] {5}, 4, cachedPages, spare);
        PagedMap map = open.get();
        TreeMap<Long, byte[]> expected = new TreeMap<>();
        for (int step = 0; step < 4000; step++) {
            long key = step / 20L + random.nextInt(100) - 70;
            int action = random.nextInt(100);
            if (action < 45) {
                byte[] value = bytes(step);
                assertThat(map.putIfAbsent(bytes(key), value)).isEqualTo(expected.putIfAbsent(key, value));
            } else if (action < 65) {
                assertThat(map.remove(bytes(key))).isEqualTo(expected.remove(key));
            } else if (action < 90 && !expected.isEmpty()) {
                var first = expected.pollFirstEntry();
                assertThat(map.first().key()).isEqualTo(bytes(first.getKey()));
                assertThat(map.remove(bytes(first.getKey()))).isEqualTo(first.getValue());
            } else if (action > 94) {
                map.flush();
                if (action > 97) {
                    map.release();
                    map = open.get();
                }
            }
        }
        for (long key : expected.keySet()) {
            assertThat(map.remove(bytes(key))).isNotNull();
        }
        map.flush();
        assertThat(map.first()).isNull();
        assertThat(spare.availablePermits()).as("once it is empty").isEqualTo(sparePages);
        assertThat(store.scan(new byte[0], new byte[] {-1}, 1)).isEmpty();
    }

    @Test
    void discardingSparesEveryKeyFromTheBoundOn() {
        PagedMap map = new PagedMap(new MemoryStore(), new byte[] {5}, 4, 3, new Semaphore(0));
        LongStream.range(0, 100).forEach(key -> map.putIfAbsent(bytes(key), bytes(key)));

        map.discardBelow(bytes(51), 1000);

        assertThat(new ByteReader(map.first().key()).readOrderedLong()).isBetween(47L, 51L);
        LongStream.range(51, 100)
                .forEach(key -> assertThat(map.remove(bytes(key))).isEqualTo(bytes(key)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aWriteBackCacheLosesNothing(long seed) {
        Random random = new Random(seed);
        MemoryStore store = new MemoryStore();
        WriteBackCache cache = new WriteBackCache(store, random.nextInt(4000));
        Map<Long, byte[]> expected = new HashMap<>();
        for (int step = 0; step < 1000; step++) {
            long key = random.nextInt(40);
            switch (random.nextInt(3)) {
                case 0 -> {
                    cache.put(bytes(key), bytes(step));
                    expected.put(key, bytes(step));
                }
                case 1 -> {
                    cache.delete(bytes(key));
                    expected.remove(key);
                }
                default -> assertThat(cache.get(bytes(key))).isEqualTo(expected.get(key));
            }
        }
        cache.flush();
        LongStream.range(0, 40).forEach(key -> assertThat(store.get(bytes(key))).isEqualTo(expected.get(key)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void otherThreadsSeeOnlyWhatIsCommitted(long seed) {
        Random random = new Random(seed);
        MemoryStore store = new MemoryStore();
        WriteBackCache cache = new WriteBackCache(store, random.nextInt(8000));
        MemoryStore[] committed = {new MemoryStore()};
        RecordReader view = cache.over(key -> committed[0].get(key));
        for (int step = 0; step < 1000; step++) {
            byte[] key = bytes(random.nextInt(40));
            switch (random.nextInt(12)) {
                case 0, 1, 2, 3 -> cache.put(key, bytes(step));
                case 4 -> cache.delete(key);
                case 5 -> cache.flush();
                case 6 -> {
                    committed[0] = new MemoryStore();
                    store.scan(new byte[0], new byte[] {-1}, 100)
                            .forEach(entry -> committed[0].put(entry.key(), entry.value()));
                    cache.committed();
                }
                default -> cache.get(key);
            }
            LongStream.range(0, 40)
                    .forEach(any -> assertThat(view.get(bytes(any))).isSameAs(committed[0].get(bytes(any))));
        }
    }

    private static byte[] bytes(long number) {
        return new ByteWriter(8).writeOrderedLong(number).toBytes();
    }
}

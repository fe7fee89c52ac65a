package dev.freshet.benchmarks.store;

import static java.util.Objects.requireNonNull;

import dev.freshet.benchmarks.Ratio;
import dev.freshet.benchmarks.Scratch;
import dev.freshet.kafka.store.RocksMemory;
import dev.freshet.kafka.streams.Tuning;
import dev.freshet.store.aggregate.Aggregate;
import dev.freshet.store.state.Memo;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.RecordStore;
import dev.freshet.store.timeline.Layout;
import dev.freshet.store.timeline.Query;
import dev.freshet.store.timeline.Row;
import dev.freshet.store.timeline.SummaryCache;
import dev.freshet.store.timeline.Ties;
import dev.freshet.store.timeline.TimelineReader;
import dev.freshet.store.timeline.TimelineWriter;
import dev.freshet.store.timeline.WindowSpec;
import dev.freshet.store.value.ValueType;
import dev.freshet.store.value.Values;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteOptions;

/** Reads and appends on one key in RocksDB, with few events in its window and with very many. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls the setup first.
public class HotKeyBenchmark implements RecordStore {
    private static final int CYCLE = 100;
    private static final byte[] KEY = Values.encode(new Object[] {1L});
    private static final int VALUES = 1000;
    private static final Map<String, List<Aggregate>> AGGREGATES = Map.of(
            "sum", List.of(Aggregate.COUNT, new Aggregate(Aggregate.Kind.SUM, 0, ValueType.DOUBLE)),
            "distinct", List.of(Aggregate.COUNT, new Aggregate(Aggregate.Kind.DISTINCT, 0, ValueType.STRING)));

    @Param({"sum", "distinct"})
    public String aggregate;

    @Param({"100", "1000000"})
    public int inWindow;

    private final SplittableRandom random = new SplittableRandom(1);
    private Scratch folder;
    private RocksDB database;
    private RocksMemory memory;
    private WriteOptions unlogged;
    private TimelineWriter writer;
    private RecordReader reader;
    private Layout layout;
    private Query query;
    private long time;

    public static List<Ratio> run() throws RunnerException {

        Map<String, Double> micros = new HashMap<>();
        for (RunResult result : new Runner(new OptionsBuilder()
                        .include(HotKeyBenchmark.class.getName())
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .run()) {
            micros.put(
                    result.getPrimaryResult().getLabel()
                            + result.getParams().getParam("aggregate")
                            + result.getParams().getParam("inWindow"),
                    result.getPrimaryResult().getScore());
        }
        return List.of(
                ratio(micros, 5, "One read", "readsum"),
                ratio(micros, 10, "One append", "appendsum"),
                ratio(micros, 20, "One read of distinct over 1,000 values", "readdistinct"),
                ratio(micros, 10, "One append for that", "appenddistinct"));
    }

    private static Ratio ratio(Map<String, Double> micros, int target, String work, String name) {
        return Ratio.atMost(
                target,
                work + ", 1,000,000 events in the window",
                "100 events",
                "us",
                requireNonNull(micros.get(name + "1000000")),
                requireNonNull(micros.get(name + "100")));
    }

    @Setup
    public void fill() throws IOException, RocksDBException {
        RocksDB.loadLibrary();
        folder = new Scratch();
        // As in a deployment: Kafka Streams' filter and lack of compression, and Freshet's memory.
        memory = new RocksMemory(Tuning.DEFAULT_MEMORY, 1);
        try (Options options = new Options()
                .setCreateIfMissing(true)
                .setCompressionType(CompressionType.NO_COMPRESSION)
                .setTableFormatConfig(new BlockBasedTableConfig().setFilterPolicy(new BloomFilter()))) {
            new RocksMemory.Setter().setConfig("keep", options, memory.streamsSettings());
            database = RocksDB.open(options, folder.resolve("db").toString());
        }
        unlogged = new WriteOptions().setDisableWAL(true);
        writer = new TimelineWriter(this, new AtomicLong()::getAndIncrement);
        // What a partition has of the default heap.
        reader = new Memo(64 << 20).over(new SummaryCache(this, 8 << 20));
        layout = new Layout(1, requireNonNull(AGGREGATES.get(aggregate)), Layout.Keeps.WINDOWS, 0);
        query = new Query(layout, List.of(new Query.Window(WindowSpec.sliding(inWindow, 0), List.of(0, 1))), List.of());
        // A quarter more than the window, so that both of a read's edges fall inside chunks.
        while (time < inWindow + inWindow / 4) {
            append();
        }
    }

    @Benchmark
    public @Nullable Object[] read() {
        return TimelineReader.read(reader, query, KEY, List.of(), time - random.nextInt(inWindow / 4), Ties.last());
    }

    /** Pruning keeps the timeline at its size, and its cost is counted in. */
    @Benchmark
    public void append() {
        time++;
        writer.add(layout, layout.headKey(KEY), new Row(time, Ties.ofId(time), Values.encode(new Object[] {
            aggregate.equals("sum") ? (Object) (double) (time % CYCLE) : "card " + time % VALUES
        })));
        if (time % (inWindow / 4) == 0) {
            writer.prune(layout, layout.headKey(KEY), time - inWindow - inWindow / 4);
        }
    }

    @TearDown
    public void check() throws IOException {
        // Any window holds whole cycles of 0 to 99, and each card in turn.
        List<Object> expected = List.of(
                (long) inWindow,
                aggregate.equals("sum")
                        ? (Object) (inWindow * (CYCLE - 1) / 2.0)
                        : (Object) (long) Math.min(inWindow, VALUES));
        for (int i = 0; i < 1000; i++) {
            if (!Arrays.asList(read()).equals(expected)) {
                throw new IllegalStateException("a read is not " + expected);
            }
        }
        database.close();
        memory.close();
        folder.close();
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        try {
            return database.get(key);
        } catch (RocksDBException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        try {
            database.put(unlogged, key, value);
        } catch (RocksDBException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public void delete(byte[] key) {
        try {
            database.delete(unlogged, key);
        } catch (RocksDBException failure) {
            throw new IllegalStateException(failure);
        }
    }
}

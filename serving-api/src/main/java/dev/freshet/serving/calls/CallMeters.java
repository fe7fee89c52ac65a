package dev.freshet.serving.calls;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.RequestException;
import dev.freshet.nearest.LocalIndexes;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.CountAtBucket;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How long calls take, and how they fail. It is safe for many threads. */
public final class CallMeters {
    /** The kinds of call that are timed. */
    public enum Call {
        READ,
        SCORE,
        RANK,
        NEAREST,
        APPEND;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final double[] BOUNDS_MILLIS = {
        0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 1000, 10_000
    };

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<Call, Timer> timers = new EnumMap<>(Call.class);

    public CallMeters() {
        for (Call call : Call.values()) {
            timers.put(
                    call,
                    Timer.builder("freshet.call")
                            .description("How long answered calls took, without their time on the network")
                            .tag("call", call.label())
                            .serviceLevelObjectives(Arrays.stream(BOUNDS_MILLIS)
                                    .mapToObj(bound -> Duration.ofNanos((long) (bound * 1e6)))
                                    .toArray(Duration[]::new))
                            .register(registry));
            Stream.of(RequestException.Kind.BAD_INPUT, RequestException.Kind.TRY_AGAIN)
                    .forEach(kind -> refusals(call, kind));
        }
    }

    public <T> T time(Call call, Supplier<T> work) {
        long start = System.nanoTime();
        try {
            T response = work.get();
            requireNonNull(timers.get(call)).record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
            return response;
        } catch (RequestException refused) {
            refusals(call, refused.kind()).increment();
            throw refused;
        }
    }

    /** The same for work that ends later. A failure to start it is that of the result too. */
    public <T> CompletableFuture<T> timeUntilDone(Call call, Supplier<CompletableFuture<T>> start) {
        long startedAt = System.nanoTime();
        CompletableFuture<T> result;
        try {
            result = start.get();
        } catch (RuntimeException failure) {
            result = CompletableFuture.failedFuture(failure);
        }
        var unused = result.whenComplete((response, failure) -> {
            if (failure == null) {
                requireNonNull(timers.get(call)).record(System.nanoTime() - startedAt, TimeUnit.NANOSECONDS);
            } else if (failure instanceof RequestException refused) {
                refusals(call, refused.kind()).increment();
            }
        });
        return result;
    }

    private Counter refusals(Call call, RequestException.Kind kind) {
        return registry.counter("freshet.call.refusals", "call", call.label(), "reason", kind.name());
    }

    /** Adds the gauges of what an index holds on this instance. */
    void watch(String index, Supplier<LocalIndexes.Size> size) {
        Map.<String, Supplier<Number>>of(
                        "rows", () -> size.get().rows(),
                        "unlinked.rows", () -> size.get().unlinked(),
                        "bytes", () -> size.get().bytes())
                .forEach((name, value) -> Gauge.builder("freshet.nearest." + name, value)
                        .tag("index", index)
                        .register(registry));
    }

    public PrometheusMeterRegistry registry() {
        return registry;
    }

    /** How many calls have ever taken no longer than each bound, and then how many there have been. */
    public long[] countsOf(Call call) {
        var snapshot = requireNonNull(timers.get(call)).takeSnapshot();
        return LongStream.concat(
                        Stream.of(snapshot.histogramCounts())
                                .mapToDouble(CountAtBucket::count)
                                .mapToLong(Math::round),
                        LongStream.of(snapshot.count()))
                .toArray();
    }

    /** A quantile of such counts in milliseconds, as Prometheus would estimate it; null if there were no calls. */
    public static @Nullable Double quantileOf(long[] counts, double quantile) {
        double rank = quantile * (double) counts[counts.length - 1];
        for (int bucket = 0; rank > 0 && bucket < BOUNDS_MILLIS.length; bucket++) {
            if ((double) counts[bucket] >= rank) {
                double low = bucket == 0 ? 0 : BOUNDS_MILLIS[bucket - 1];
                double below = bucket == 0 ? 0 : (double) counts[bucket - 1];
                return low + (BOUNDS_MILLIS[bucket] - low) * (rank - below) / ((double) counts[bucket] - below);
            }
        }
        return rank > 0 ? BOUNDS_MILLIS[BOUNDS_MILLIS.length - 1] : null;
    }
}

package dev.freshet.serving.guard;

import dev.freshet.error.RequestException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Shares a part of the heap among large requests, and turns away those that it has no room for. Small ones need none.
 */
public final class Admission {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** In bytes, after decompression. */
    public static final int LARGEST_HTTP_REQUEST = (int) Math.min(32 << 20, HEAP / 32);

    /** Parsed messages take more heap than JSON does. */
    public static final int LARGEST_GRPC_REQUEST = (int) Math.min(16 << 20, HEAP / 64);

    public static final int LARGEST_MODEL = (int) Math.min(128 << 20, HEAP / 8);

    private static final long ROOM = HEAP / 4;
    private static final long FREE_OF_CHARGE = 64 << 10;

    /** Values are held as objects, as the text or message that is made of them, and as its copy. */
    private static final int HEAP_FOR_A_VALUE_BYTE = 4;

    private static final ThreadLocal<@Nullable Share> OF_THREAD = new ThreadLocal<>();

    /** One call's share, until it is closed. */
    public final class Share implements AutoCloseable {
        private final long most;
        private long wanted;
        private long held;

        private Share(long most) {
            this.most = most;
        }

        /** Takes some more heap, or says to try again. */
        public synchronized Share grow(long bytes) {
            wanted += bytes;
            long more = wanted <= FREE_OF_CHARGE ? 0 : Math.min(wanted, most) - held;
            held += more;
            if (more > 0 && taken.addAndGet(more) > ROOM) {
                close();
                throw refusal("has no room for another large request");
            }
            return this;
        }

        @Override
        public synchronized void close() {
            wanted = 0;
            if (held > 0) {
                taken.addAndGet(-held);
                held = 0;
            }
        }
    }

    /** A call's work. */
    public interface Work<E extends Exception> {
        void run() throws E;
    }

    private final AtomicLong taken = new AtomicLong();
    private final LongAdder shed = new LongAdder();

    /** For a request's body. The share is capped, so that a lone request and its response always fit. */
    public Share forRequest() {
        return new Share(ROOM / 4 * 3);
    }

    /** Does a call's work on this thread, with a share that {@link #growResponse} adds to meanwhile. */
    public static <E extends Exception> void during(Share share, Work<E> work) throws E {
        try {
            OF_THREAD.set(share);
            work.run();
        } finally {
            OF_THREAD.set(null);
        }
    }

    /** Makes room for more bytes of values in the response that this thread is making, or says to try again. */
    public static void growResponse(long bytes) {
        Share share = OF_THREAD.get();
        if (share != null) {
            share.grow(bytes * HEAP_FOR_A_VALUE_BYTE);
        }
    }

    /** For a response of so many values. */
    public Share forResponse(long values) {
        return new Share(ROOM / 4).grow(values * 100);
    }

    /** Counts a call that is turned away, and returns its refusal. */
    public RequestException refusal(String why) {
        shed.increment();
        return RequestException.tryAgain("this instance " + why + "; try again");
    }

    public long shed() {
        return shed.sum();
    }
}

package dev.freshet.benchmarks.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiPredicate;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * Posts ready-made bodies over connections that stay open, and checks every 64th answer. It speaks HTTP itself, since
 * the JDK's client costs more for a call than the servers do.
 */
public final class HttpLoad {
    private static final int CONNECTIONS = 16;
    private static final int CHECKED_EVERY = 64;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final int port;
    private final List<byte[]> requests;
    private final BiPredicate<Integer, JsonNode> isRight;
    private final AtomicLong sent = new AtomicLong();
    private final LongAdder answered = new LongAdder();
    private volatile boolean running;

    /** A generator whose {@code isRight} is given the index of a body, and its answer. */
    public HttpLoad(int port, String path, List<String> bodies, BiPredicate<Integer, JsonNode> isRight) {
        this.port = port;
        this.isRight = isRight;
        requests = bodies.stream()
                .map(body -> ("POST " + path
                                + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: "
                                + body.length() + "\r\n\r\n" + body)
                        .getBytes(UTF_8))
                .toList();
    }

    /** The most calls a second, as the median of some rounds after a warm-up. */
    public double rate(int warmUpSeconds) throws InterruptedException, ExecutionException {
        return atFullLoad(() -> Rounds.medianRate(answered, warmUpSeconds, 3, 3));
    }

    /** The calls a second in one short spell of full load. */
    public double burst() throws InterruptedException, ExecutionException {
        return atFullLoad(() -> Rounds.briefRate(answered));
    }

    private double atFullLoad(DoubleSupplier measure) throws InterruptedException, ExecutionException {
        running = true;
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Long>> callers = IntStream.range(0, CONNECTIONS)
                .mapToObj(caller -> threads.submit(this::call))
                .toList();
        threads.shutdown();
        double rate = measure.getAsDouble();
        running = false;
        for (Future<Long> caller : callers) {
            caller.get();
        }
        return rate;
    }

    private long call() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream(), 1 << 16);
            while (running) {
                long number = sent.getAndIncrement();
                int index = (int) (number % requests.size());
                socket.getOutputStream().write(requests.get(index));
                byte[] answer = readAnswer(in);
                if (number % CHECKED_EVERY == 0 && !isRight.test(index, JSON.readTree(answer))) {
                    throw new IllegalStateException(
                            "a wrong answer to request " + index + ": " + new String(answer, UTF_8));
                }
                answered.increment();
            }
            return answered.sum();
        }
    }

    private static byte[] readAnswer(InputStream in) throws IOException {
        String status = line(in);
        if (!status.startsWith("HTTP/1.1 200")) {
            throw new IllegalStateException("the server answered " + status);
        }
        int length = -1;
        for (String header = line(in); !header.isEmpty(); header = line(in)) {
            if (header.toLowerCase(Locale.ROOT).startsWith("content-length:")) {
                length = Integer.parseInt(
                        header.substring(header.indexOf(':') + 1).strip());
            }
        }
        if (length >= 0) {
            return in.readNBytes(length);
        }
        ByteArrayOutputStream chunks = new ByteArrayOutputStream();
        while (length != 0) {
            length = Integer.parseInt(line(in), 16);
            chunks.write(in.readNBytes(length));
            line(in);
        }
        return chunks.toByteArray();
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the server closed the connection");
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }
}

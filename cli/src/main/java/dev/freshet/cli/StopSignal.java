package dev.freshet.cli;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.LoggerFactory;

/**
 * Completes at SIGINT or SIGTERM, so that a command can stop its parts in order before the JVM begins to exit. A
 * shutdown hook would not do: ONNX Runtime frees itself in a hook of its own, beside the scoring still under way.
 */
final class StopSignal {
    private static final int INTERRUPTED = 130;

    private StopSignal() {}

    /** Listens from now on. A second signal ends the process at once, which loses nothing that was acknowledged. */
    static CompletableFuture<Void> listen() {
        CompletableFuture<Void> stop = new CompletableFuture<>();
        try {
            // The JDK exports these classes for this purpose, but naming them draws a warning that cannot be silenced.
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object handler = Proxy.newProxyInstance(
                    StopSignal.class.getClassLoader(), new Class<?>[] {handlerType}, (proxy, method, arguments) -> {
                        if (!stop.complete(null)) {
                            Runtime.getRuntime().halt(INTERRUPTED);
                        }
                        return null;
                    });
            for (String name : List.of("INT", "TERM")) {
                signal.getMethod("handle", signal, handlerType)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
            }
        } catch (ReflectiveOperationException unsupported) {
            LoggerFactory.getLogger(StopSignal.class).warn("This JVM cannot catch signals, so it will stop abruptly");
        }
        return stop;
    }
}

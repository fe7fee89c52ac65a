package dev.freshet.serving.http;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.serving.guard.Admission;
import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Right;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The one way to add a route, so that none lacks its guard. */
final class Routes {
    static final int MOST_STREAMS = 32;
    static final int MOST_PROBES = 16;

    private static final String SHARE = "freshet.share";
    private static final String HOLDER = "freshet.holder";
    private static final String LATER = "freshet.later";
    private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(null);
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?");

    private record Slots(Semaphore free, String limit) {
        Slots(int most, String what) {
            this(new Semaphore(most), most + " " + what);
        }
    }

    private final RoutesConfig routes;
    private final Protection protection;
    private final Admission admission;
    private final String host;
    private final Executor threads;
    private final Slots calls;
    private final Slots streams = new Slots(MOST_STREAMS, "streams of topics");
    private final Slots probes = new Slots(MOST_PROBES, "calls for its status");

    Routes(RoutesConfig routes, Protection protection, Admission admission, String host, Executor threads) {
        this.threads = threads;
        this.routes = routes;
        this.protection = protection;
        this.admission = admission;
        this.host = host;
        calls = new Slots(protection.mostCalls(), "calls");
    }

    void get(String path, Right right, Handler handler) {
        routes.get(path, guarded(right, calls, handler));
    }

    /** A GET that may go on for ever, and so does not count against the limit of calls in flight. */
    void stream(String path, Right right, Handler handler) {
        routes.get(path, guarded(right, streams, handler));
    }

    /** A GET that must get through an overload, to show it. */
    void probe(String path, Right right, Handler handler) {
        routes.get(path, guarded(right, probes, handler));
    }

    void post(String path, Right right, Handler handler) {
        routes.post(path, changing(right, handler));
    }

    void put(String path, Right right, Handler handler) {
        routes.put(path, changing(right, handler));
    }

    void delete(String path, Right right, Handler handler) {
        routes.delete(path, changing(right, handler));
    }

    private Handler changing(Right right, Handler handler) {
        Handler guarded = guarded(right, calls, handler);
        return http -> {
            requireSameOrigin(http);
            guarded.handle(http);
        };
    }

    /** Who holds the token of a call, or null if it needs none. */
    static @Nullable String holderOf(Context http) {
        return http.attribute(HOLDER);
    }

    /** For a route that needs more in some calls. */
    void require(Context http, Right right) {
        http.attribute(HOLDER, protection.tokens().require(right, http.header("Authorization")));
    }

    /** Answers a call when its result has come. Until then it is in flight, but holds no thread. */
    <T> void answerLater(Context http, CompletableFuture<T> result, Consumer<T> answer) {
        http.attribute(LATER, result);
        // A slow reader must not hold up the thread that made the result.
        http.future(() -> result.thenAcceptAsync(answer, threads));
    }

    /** The heap that a call's body may take. */
    static Admission.Share shareOf(Context http) {
        return requireNonNull(http.attribute(SHARE));
    }

    private Handler guarded(Right right, Slots slots, Handler handler) {
        return right == Right.NONE
                ? handler
                : http -> {
                    requireOwnHost(http);
                    require(http, right);
                    if (!slots.free().tryAcquire()) {
                        throw admission.refusal("has its limit of " + slots.limit() + " in flight");
                    }
                    Admission.Share share = admission.forRequest();
                    try {
                        http.attribute(SHARE, share);
                        Admission.during(share, () -> handler.handle(http));
                    } finally {
                        CompletableFuture<?> later = http.attribute(LATER);
                        var unused = Objects.requireNonNullElse(later, DONE).whenComplete((result, failure) -> {
                            share.close();
                            slots.free().release();
                        });
                    }
                };
    }

    /** Against DNS rebinding: a page could otherwise point its own name at this machine, and pass for the same origin. */
    private void requireOwnHost(Context http) {
        String named = http.header("Host");
        if (protection.reliesOnLoopback()
                && named != null
                && !LOOPBACK.matcher(named).matches()
                && !named.replaceFirst(":\\d+$", "").equalsIgnoreCase(host)) {
            throw new RequestException(
                    RequestException.Kind.FORBIDDEN,
                    "without tokens this instance answers only as localhost, not as " + Messages.quote(named)
                            + "; give it --tokens-file or --allow-anonymous");
        }
    }

    /** Against cross-site requests: a browser sends any page's form to any address, and says where the page is from. */
    private static void requireSameOrigin(Context http) {
        String site = http.header("Sec-Fetch-Site");
        String origin = http.header("Origin");
        if (site != null
                ? !site.equals("same-origin")
                : origin != null && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(http.header("Host"))) {
            throw new RequestException(
                    RequestException.Kind.FORBIDDEN, "a page from another origin may not call this instance");
        }
    }
}

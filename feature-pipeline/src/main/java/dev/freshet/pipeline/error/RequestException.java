package dev.freshet.pipeline.error;

import static java.util.Objects.requireNonNull;

/** A request or an event that is refused. The message names the cause. */
public final class RequestException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Why it is refused, which decides the status code. */
    public enum Kind {
        BAD_INPUT,
        UNKNOWN_NAME,
        TOO_LARGE,
        TRY_AGAIN
    }

    private final Kind kind;

    public RequestException(Kind kind, String message) {
        // A topic full of bad events should not cost a stack trace each.
        super(message, null, false, false);
        this.kind = kind;
    }

    public static RequestException badInput(String message) {
        return new RequestException(Kind.BAD_INPUT, message);
    }

    public static RequestException tryAgain(String message) {
        return new RequestException(Kind.TRY_AGAIN, message);
    }

    public Kind kind() {
        return kind;
    }

    /** The same refusal, with the place where it arose before the message. */
    public RequestException at(String place) {
        return new RequestException(kind, place + ": " + getMessage());
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}

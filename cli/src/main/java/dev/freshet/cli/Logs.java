package dev.freshet.cli;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** What a command says on standard error, as text or as JSON Lines. */
final class Logs {
    enum Level {
        ERROR,
        WARN,
        INFO,
        DEBUG
    }

    enum Form {
        TEXT,
        JSON
    }

    private static final String FORM = "freshet.log.format";

    private Logs() {}

    /** Call it before anything is logged, since that reads logback.xml. */
    static void configure(@Nullable Level level, @Nullable Form form) {
        Optional.ofNullable(level).ifPresent(given -> System.setProperty("freshet.log", given.name()));
        System.setProperty(FORM, form == Form.JSON ? "json" : "text");
    }

    static void say(String line) {
        if (isJson()) {
            LoggerFactory.getLogger("freshet").info("{}", line);
        } else {
            System.err.println(line);
        }
    }

    static void fail(String cause) {
        if (isJson()) {
            LoggerFactory.getLogger("freshet").error("{}", cause);
        } else {
            System.err.println("freshet: " + cause);
        }
    }

    private static boolean isJson() {
        return "json".equals(System.getProperty(FORM));
    }
}

package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.error.Messages;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Standard output, in UTF-8 whatever the locale, since JSON is. */
final class Output {
    private final OutputStream out =
            new BufferedOutputStream(new java.io.FileOutputStream(java.io.FileDescriptor.out), 1 << 16);
    private @Nullable IOException failure;

    /** Writes a line, and tells whether anyone is still reading. */
    boolean line(String text) {
        try {
            out.write((text + "\n").getBytes(UTF_8));
        } catch (IOException closed) {
            failure = closed;
        }
        return failure == null;
    }

    void flush() {
        try {
            out.flush();
        } catch (IOException closed) {
            failure = closed;
        }
    }

    /** Flushes. A reader that has had enough, such as {@code head}, is no failure, but a full disk is. */
    void finish() {
        flush();
        if (failure != null && !String.valueOf(failure.getMessage()).contains("Broken pipe")) {
            throw new CommandException("cannot write the output: " + failure.getMessage());
        }
    }

    /** Prints lines for people, in which no text of a user's can drive the terminal. */
    static void print(List<String> lines) {
        Output output = new Output();
        lines.forEach(line -> output.line(Messages.printable(line)));
        output.finish();
    }

    /** Prints JSON, and on standard error any warnings in it. */
    static void print(JsonNode json, boolean indented) {
        warn(json);
        Output output = new Output();
        output.line(indented ? json.toPrettyString() : json.toString());
        output.finish();
    }

    static void warn(JsonNode answer) {
        answer.path("warnings")
                .forEach(warning -> System.err.println("Warning: " + Messages.printable(warning.asText())));
    }

    /** Prints the lines that a server streams. */
    static void print(Server server, String path) {
        Output output = new Output();
        try {
            server.stream(path, line -> line.isEmpty() || output.line(line), output::flush);
        } finally {
            output.finish();
        }
    }
}

package dev.freshet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.error.RequestException;
import dev.freshet.files.EventFiles;
import dev.freshet.files.FileException;
import dev.freshet.files.RowSink;
import dev.freshet.files.TargetSchema;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Reads a file of labels or of list entries, in which a wrong row stops everything. */
record RowFile(Path file, FileFlags format, String subject, List<ColumnSpec> columns) {
    private static final int BATCH = 5000;

    /** The receiver may refuse a row. */
    void forEach(Consumer<byte[]> receiver) {
        EventFiles.read(file, format.toOptions(), new TargetSchema(subject, columns), bytes -> {}, new RowSink() {
            private Path part = file;

            @Override
            public void begin(Path next) {
                part = next;
            }

            @Override
            public void accept(long line, byte[] json) {
                try {
                    receiver.accept(json);
                } catch (RequestException refused) {
                    refuse(line, "", refused.getMessage());
                }
            }

            @Override
            public void refuse(long line, String text, String reason) {
                throw new FileException(part, "line " + line + ": " + reason);
            }
        });
    }

    /**
     * Checks every row, and only then sends them, some at a time.
     *
     * @param convert from a row to what is sent of it
     * @return the server's answers
     */
    List<JsonNode> send(Server server, String path, UnaryOperator<byte[]> convert) {
        forEach(json -> {
            var unusedButChecked = convert.apply(json);
        });
        format.report();
        List<JsonNode> answers = new ArrayList<>();
        List<String> batch = new ArrayList<>();
        Runnable flush = () -> {
            byte[] body = batch.toString().getBytes(UTF_8);
            answers.add(Server.parse(Server.retrying(Duration.ofSeconds(30), () -> server.post(path, body))));
            batch.clear();
        };
        forEach(json -> {
            if (batch.size() == BATCH) {
                flush.run();
            }
            batch.add(new String(convert.apply(json), UTF_8));
        });
        flush.run();
        return answers;
    }

    static long sum(List<JsonNode> answers, String field) {
        return answers.stream().mapToLong(answer -> answer.path(field).asLong()).sum();
    }
}

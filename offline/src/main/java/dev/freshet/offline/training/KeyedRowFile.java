package dev.freshet.offline.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.error.RequestException;
import dev.freshet.files.EventFiles;
import dev.freshet.files.FileException;
import dev.freshet.files.FileOptions;
import dev.freshet.files.ProgressListener;
import dev.freshet.files.RowSink;
import dev.freshet.offline.replay.Rejects;
import dev.freshet.offline.replay.Replay;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one row for each row of a file of keys and times, in its order: its own columns as they are, then the features. */
public final class KeyedRowFile {

    private final KeyedRows keyed;
    private final Path file;
    private final TableOutput out;
    private final LooseFields seen = new LooseFields();
    private final List<String> own = new ArrayList<>();
    private final List<@Nullable Object[]> rows = new ArrayList<>();

    public KeyedRowFile(KeyedRows keyed, Path file, TableOutput out) {
        this.keyed = keyed;
        this.file = file;
        this.out = out;
    }

    public void write(Replay replay, FileOptions options, Rejects rejects, ProgressListener progress) {
        keyed.lookUp(
                replay,
                receiver -> {
                    read(receiver, options, rejects, progress);
                    begin();
                },
                this::add);
        out.write(rows);
    }

    private void begin() {
        List<OutputColumn> headings =
                keyed.features().stream().map(OutputColumn::of).toList();
        seen.names().stream()
                .filter(name -> headings.stream()
                        .noneMatch(heading -> heading.echo() && heading.name().equals(name)))
                .forEach(own::add);
        out.begin(Stream.concat(
                        own.stream().map(name -> OutputColumn.ofText(name).apartFrom(headings, "row")),
                        headings.stream())
                .toList());
    }

    private void add(byte[] json, @Nullable Object[] values) {
        Map<String, String> fields = LooseFields.of(json);
        @Nullable Object[] row = new Object[own.size() + values.length];
        Arrays.setAll(row, i -> i < own.size() ? fields.get(own.get(i)) : values[i - own.size()]);
        rows.add(row);
        if (rows.size() == TableOutput.ROWS_AT_ONCE) {
            out.write(rows);
            rows.clear();
        }
    }

    private void read(
            BiConsumer<Long, byte[]> receiver, FileOptions options, Rejects rejects, ProgressListener progress) {
        try (ProgressListener.Meter meter = progress.begin("Rows", EventFiles.sizeOf(file), "bytes")) {
            EventFiles.read(file, options, keyed.schema(), meter::advance, new RowSink() {
                private Path part = file;

                @Override
                public void begin(Path next) {
                    part = next;
                }

                @Override
                public void fields(List<String> names) {
                    seen.see(names);
                    require(keyed::requireTime);
                }

                @Override
                public void accept(long line, byte[] json) {
                    try {
                        seen.see(LooseFields.of(json).keySet());
                        receiver.accept(keyed.timeOf(json), json);
                    } catch (RequestException refused) {
                        refuse(line, new String(json, UTF_8), refused.getMessage());
                    }
                }

                @Override
                public void refuse(long line, String text, String reason) {
                    rejects.addRow("", part, line, text.getBytes(UTF_8), reason);
                }
            });
        }
        require(keyed::requireTime);
        require(keyed::requireKeys);
    }

    private void require(Consumer<List<String>> check) {
        try {
            check.accept(seen.names());
        } catch (RequestException refused) {
            throw new FileException(file, refused.getMessage());
        }
    }
}

package dev.freshet.serving.training;

import dev.freshet.offline.training.OutputColumn;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whoever asked for a long table. Once that one has gone, each method throws. */
public interface TableCaller {

    /** Passes each row that the caller sends, as JSON, until it has sent all. */
    void receive(Consumer<byte[]> rows);

    /** Says which columns its rows need have. */
    void want(List<String> columns);

    /** {@code total} is 0 if it is not known. */
    void progress(String phase, long done, long total, String unit);

    void warn(String warning);

    /** Sends rows, once the caller has room for them. */
    void send(List<OutputColumn> headings, List<@Nullable Object[]> rows);

    /** Throws if the caller has gone. */
    void requirePresent();
}

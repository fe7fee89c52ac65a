package dev.freshet.offline.training;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the rows of a training set go. */
public interface TableOutput {

    /** How many rows are gathered for one write. */
    int ROWS_AT_ONCE = 4096;

    void begin(List<OutputColumn> headings);

    /** Writes rows, each with a value for each heading. */
    void write(List<@Nullable Object[]> rows);
}

package dev.freshet.offline;

import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.Names;
import dev.freshet.pipeline.definition.SourceSpec;
import java.util.List;
import java.util.Optional;

/**
 * The columns that are looked for in a file.
 *
 * @param subject who needs them, for messages
 */
public record Wanted(String subject, List<ColumnSpec> columns) {
    static final String REMEDY = "; --rename THEIRS=OURS gives a column another name";

    public static Wanted by(SourceSpec source) {
        return new Wanted("source '" + source.name() + "'", source.columns());
    }

    /** The column that a file's name for one stands for. */
    Optional<ColumnSpec> columnFor(String name) {
        return columns.stream()
                .filter(column -> Names.fold(column.label()).equals(Names.fold(name)))
                .findFirst();
    }
}

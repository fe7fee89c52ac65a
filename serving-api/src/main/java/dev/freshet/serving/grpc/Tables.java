package dev.freshet.serving.grpc;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.freshet.definition.Warnings;
import dev.freshet.engine.online.FeatureRow;
import dev.freshet.offline.training.OutputColumn;
import dev.freshet.serving.calls.Calls;
import dev.freshet.store.value.ValueType;
import dev.freshet.v1.Column;
import dev.freshet.v1.Status;
import dev.freshet.v1.Table;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns rows into {@link Table}s. */
final class Tables {

    private static final OutputColumn STALE = new OutputColumn("stale", ValueType.BOOLEAN, 1);
    private static final OutputColumn LAG = new OutputColumn("lag_ms", ValueType.INT64, 1);

    private Tables() {}

    static Table of(List<OutputColumn> headings, List<@Nullable Object[]> rows) {
        Table.Builder table = Table.newBuilder().setRows(rows.size());
        for (int i = 0; i < headings.size(); i++) {
            int place = i;
            table.addColumns(columnOf(headings.get(i), rows, row -> row[place]));
        }
        return table.build();
    }

    static Table of(Calls.FeatureTable read) {
        List<FeatureRow> rows = read.rows();
        Table.Builder table = Table.newBuilder().setRows(rows.size());
        for (int i = 0; i < read.features().size(); i++) {
            int place = i;
            table.addColumns(columnOf(OutputColumn.of(read.features().get(i)), rows, row -> row.values()[place])
                    .setStatuses(statusesOf(rows, place)));
        }
        return table.addColumns(columnOf(STALE, rows, FeatureRow::stale))
                .addColumns(
                        columnOf(LAG, rows, row -> row.lagMillis() == FeatureRow.UNKNOWN_LAG ? null : row.lagMillis()))
                .build();
    }

    private static ByteString statusesOf(List<FeatureRow> rows, int place) {
        byte[] statuses = new byte[rows.size()];
        boolean any = false;
        for (int i = 0; i < statuses.length; i++) {
            Warnings.Kind status =
                    rows.get(i).warnings().statusOf(place, rows.get(i).values()[place]);
            if (status != null) {
                statuses[i] = (byte) Status.valueOf(status.name()).getNumber();
                any = true;
            }
        }
        return any ? UnsafeByteOperations.unsafeWrap(statuses) : ByteString.EMPTY;
    }

    private static <R> Column.Builder columnOf(
            OutputColumn heading, List<R> rows, Function<R, @Nullable Object> cells) {
        ValueType type = requireNonNull(heading.type());
        Column.Builder column = Column.newBuilder()
                .setName(heading.name())
                .setType(Column.Type.valueOf(type.name()))
                .setEcho(heading.echo());
        int size = switch (type) {
            case BOOLEAN -> 1;
            case INT64 -> rows.stream().anyMatch(row -> cells.apply(row) instanceof BigDecimal) ? 0 : Long.BYTES;
            case DOUBLE, TIME -> Long.BYTES;
            case VECTOR -> Float.BYTES * heading.width();
            case DECIMAL, STRING, LIST, COUNTS, NUMBERS -> 0;
        };
        if (size == 0) {
            rows.forEach(row -> column.addValues(Translation.toValue(cells.apply(row))));
            return column;
        }
        ByteBuffer packed = ByteBuffer.allocate(size * rows.size()).order(ByteOrder.LITTLE_ENDIAN);
        BitSet present = new BitSet(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Object cell = cells.apply(rows.get(i));
            if (cell != null) {
                present.set(i);
                pack(type, cell, packed.position(size * i));
            }
        }
        if (present.cardinality() < rows.size()) {
            column.setPresent(ByteString.copyFrom(Arrays.copyOf(present.toByteArray(), (rows.size() + 7) / 8)));
        }
        return column.setWidth(type == ValueType.VECTOR ? heading.width() : 0)
                .setPacked(UnsafeByteOperations.unsafeWrap(packed.array()));
    }

    private static void pack(ValueType type, Object cell, ByteBuffer out) {
        switch (type) {
            case BOOLEAN -> out.put((byte) ((Boolean) cell ? 1 : 0));
            case DOUBLE -> out.putDouble(((Number) cell).doubleValue());
            case TIME -> out.putLong(((Instant) cell).toEpochMilli());
            case VECTOR -> out.asFloatBuffer().put((float[]) cell);
            default -> out.putLong((Long) cell);
        }
    }
}

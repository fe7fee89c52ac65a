package dev.freshet.serving.grpc;

import dev.freshet.error.RequestException;
import dev.freshet.offline.training.OutputColumn;
import dev.freshet.serving.training.TableCaller;
import dev.freshet.serving.training.TrainingRequest;
import dev.freshet.store.value.Values;
import dev.freshet.v1.TablePart;
import dev.freshet.v1.TrainingSetRequest;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A caller that speaks in the messages of {@code freshet.v1.Training}, over gRPC or a pipe. */
public abstract class TableMessages implements TableCaller {

    private static final int PART_BYTES = 1 << 20;

    /** The caller's next message, or null after its last. */
    protected abstract @Nullable TrainingSetRequest next();

    /** Sends a message, once the caller has room for it. */
    protected abstract void put(TablePart part);

    /** Sends a message that may as well be lost. It does not throw. */
    protected abstract void offer(TablePart part);

    /** Reads the first message. */
    public final TrainingRequest request() {
        TrainingSetRequest first = next();
        if (first == null || !first.hasStart() || first.getRowsCount() > 0) {
            throw RequestException.badInput("the first message must have 'start', and no rows");
        }
        TrainingSetRequest.Start start = first.getStart();
        return new TrainingRequest(
                start.getService(),
                start.getColumnsList(),
                start.getRows(),
                FreshetService.orNull(start.getTimeColumn()),
                start.hasFrom() ? Translation.toInstant("from", start.getFrom()) : null,
                start.hasTo() ? Translation.toInstant("to", start.getTo()) : null,
                start.hasLabelsAsOf() ? Translation.toInstant("labels_as_of", start.getLabelsAsOf()) : null,
                start.getFromScores());
    }

    @Override
    public final void receive(Consumer<byte[]> rows) {
        for (TrainingSetRequest message = next(); message != null; message = next()) {
            message.getRowsList().forEach(row -> rows.accept(Translation.toJson(row)));
        }
    }

    @Override
    public final void want(List<String> columns) {
        put(TablePart.newBuilder()
                .setWanted(TablePart.Wanted.newBuilder().addAllColumns(columns))
                .build());
    }

    @Override
    public final void progress(String phase, long done, long total, String unit) {
        offer(TablePart.newBuilder()
                .setProgress(TablePart.Progress.newBuilder()
                        .setPhase(phase)
                        .setDone(done)
                        .setTotal(total)
                        .setUnit(unit))
                .build());
    }

    @Override
    public final void warn(String warning) {
        put(TablePart.newBuilder().setWarning(warning).build());
    }

    @Override
    public final void send(List<OutputColumn> headings, List<@Nullable Object[]> rows) {
        int from = 0;
        do {
            int to = from;
            for (long bytes = 0; to < rows.size() && bytes < PART_BYTES; to++) {
                for (Object value : rows.get(to)) {
                    bytes += Values.roughSize(value);
                }
            }
            put(TablePart.newBuilder()
                    .setTable(Tables.of(headings, rows.subList(from, to)))
                    .build());
            from = to;
        } while (from < rows.size());
    }
}

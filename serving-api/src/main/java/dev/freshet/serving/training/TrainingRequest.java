package dev.freshet.serving.training;

import dev.freshet.error.RequestException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a training set is of.
 *
 * @param columns those of the caller's rows, or none for a row for each event
 * @param rows how many the caller sends
 * @param from the first time of an event that gets a row
 * @param to the time that all such events are before
 */
public record TrainingRequest(
        String service,
        List<String> columns,
        long rows,
        @Nullable String timeColumn,
        @Nullable Instant from,
        @Nullable Instant to,
        @Nullable Instant labelsAsOf,
        boolean fromScores) {

    private static final long MOST_ROWS = 10_000_000;

    public TrainingRequest {
        if (rows > MOST_ROWS) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "it has " + rows + " rows, and the limit is " + MOST_ROWS + "; 'freshet training-set' has none");
        } else if (!columns.isEmpty() && (from != null || to != null || labelsAsOf != null || fromScores)) {
            throw RequestException.badInput(
                    "rows of keys and times have no events of their own, so they take no period, labels or scores");
        } else if (columns.isEmpty() && (timeColumn != null || rows != 0)) {
            throw RequestException.badInput("rows need their columns, and a time column needs rows");
        } else if (from != null && to != null && !from.isBefore(to)) {
            throw RequestException.badInput("the period must start before it ends");
        }
    }

    boolean covers(long time) {
        return (from == null || time >= from.toEpochMilli()) && (to == null || time < to.toEpochMilli());
    }
}

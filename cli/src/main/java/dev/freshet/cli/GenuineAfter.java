package dev.freshet.cli;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option for labels that report only fraud. */
final class GenuineAfter {
    @Option(
            names = "--genuine-after",
            paramLabel = "DAYS",
            description = "Take events that have no label by then for genuine, and leave more recent days out.")
    @Nullable
    Long days;

    /** Says so if a report looks as if it needed this. */
    void advise(JsonNode report) {
        long labelled = report.path("labelled").asLong();
        if (days == null
                && 2 * report.path("positives").asLong() > labelled
                && 2 * labelled < report.path("events").asLong()) {
            System.err.println(
                    "Warning: few events are labelled, and most of those as fraud, which flatters precision; see --genuine-after.");
        }
    }
}
